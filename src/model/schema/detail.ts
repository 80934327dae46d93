import * as z from 'zod';

const text = z.string().nullable();
const time = z.iso.datetime();

export const Question = z.object({
  question: z.string(),
  multi_select: z.boolean(),
  options: z.array(z.object({ label: z.string(), description: text })),
});
export type Question = z.infer<typeof Question>;

/** What a call is about, whichever product made it. */
export const CallInput = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), command: z.string(), description: text }),
  z.object({
    kind: z.literal('edit'),
    path: z.string(),
    scope: z.enum(['once', 'everywhere', 'whole_file']),
    diff: z.string().describe('Lines that start with +, - or a space; @@ stands between two parts'),
  }),
  z.object({ kind: z.literal('questions'), questions: z.array(Question) }),
  z.object({ kind: z.literal('plan'), plan: z.string() }),
  z.object({ kind: z.literal('other'), fields: z.array(z.object({ name: z.string(), value: z.string() })) }),
]);
export type CallInput = z.infer<typeof CallInput>;

export const Output = z.object({
  text: text.describe('The last lines so far'),
  problem: text.describe('Why there is no text'),
});
export type Output = z.infer<typeof Output>;

export const OpenCall = z.object({
  id: z.string(),
  tool: z.string(),
  target: text,
  agent_id: text,
  state: z.enum(['running', 'waiting', 'queued']),
  since: time,
  input: CallInput.nullable(),
  problem: text.describe('Why there is no input'),
  output: Output.nullable().describe('Of a command that runs'),
});
export type OpenCall = z.infer<typeof OpenCall>;

export const LastReply = z.object({
  ts: time,
  text,
  problem: text.describe('Why there is no text'),
});
export type LastReply = z.infer<typeof LastReply>;

/** The answer to a `detail` request. It is read when it is asked for, and is no part of the state. */
export const SessionDetail = z.object({
  session: z.string(),
  resume: text.describe('The shell command that resumes it as the disk is now, once it has ended'),
  calls: z.array(OpenCall).describe('Calls that have not returned, the one that asks first'),
  calls_omitted: z.int(),
  last_prompt: LastReply.nullable().describe('What the user typed last'),
  last_reply: LastReply.nullable(),
  question: text.describe('The question with which the last reply ends its turn'),
  task_list: z.array(
    z.object({ subject: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) }),
  ),
  task_problems: z.array(z.string()).describe('Task files that cannot be used, with why'),
  changed_files: z
    .array(z.object({ path: z.string(), lines_added: z.int().nullable(), lines_removed: z.int().nullable() }))
    .describe('Newest first'),
  background: z.array(z.object({ id: z.string(), command: text, since: time, output: Output.nullable() })),
});
export type SessionDetail = z.infer<typeof SessionDetail>;
