// Makes a session's detail from the aggregator's index. Every long text passes through here, and is masked and bounded.
import { lastLines, longCommand, longText, proposedText } from '../../formats/long-text.ts';
import { closingQuestion } from '../../formats/question.ts';
import { maskSecrets } from '../../formats/secrets.ts';
import { identifier, pathText, summary, visibleText } from '../../formats/text.ts';
import type { DetailReader, IndexedCall } from '../../providers/detail.ts';
import { PROVIDERS } from '../../providers/index.ts';
import type { Paths } from '../../providers/provider.ts';
import type { CallInput, LastReply, OpenCall, Output, SessionDetail } from '../../model/schema/detail.ts';
import type { DetailIndex } from '../../state/session/detail-index.ts';
import { faultOf, type Loaded } from '../../tail/load.ts';
import type { Config } from '../config.ts';
import { resumeCommand } from '../resume.ts';
import { readLastPrompt } from './prompt.ts';

const MAX_CALLS = 16;
const MAX_BACKGROUND = 16;
const MAX_TASKS = 200;
/** For the reply and the first call, which is the one that asks. */
const MAX_TEXT_CHARS = 64_000;
const MAX_PROMPT_CHARS = 4000;
const MAX_LATER_CALL_CHARS = 4000;
/** Questions, their options, and the fields of a call. */
const MAX_ITEMS = 16;
const MAX_ITEM_CHARS = 1000;
const MAX_OUTPUT_LINES = 20;
const MAX_OUTPUT_LINE_CHARS = 500;

const iso = (ms: number): string => new Date(ms).toISOString();

async function attempt<T>(read: () => T | Promise<T>): Promise<Loaded<T>> {
  try {
    return { value: await read(), problem: null };
  } catch (error) {
    return { value: null, problem: summary(faultOf(error), MAX_ITEM_CHARS) };
  }
}

/** A field's name may be all that marks its value as a secret. Any other field may be a command. */
function fieldText(name: string, value: string, maxChars: number): string {
  const probe = `${name}=x`;
  return maskSecrets(probe) === probe ? longCommand(value, maxChars) : '***';
}

function cleanInput(input: CallInput, maxChars: number): CallInput {
  const item = (text: string): string => proposedText(text, MAX_ITEM_CHARS);
  switch (input.kind) {
    case 'command':
      return {
        ...input,
        command: longCommand(input.command, maxChars),
        description: summary(input.description, MAX_ITEM_CHARS),
      };
    case 'edit':
      return {
        ...input,
        path: pathText(visibleText(input.path)) ?? '?',
        diff: proposedText(input.diff, maxChars),
      };
    case 'plan':
      return { ...input, plan: proposedText(input.plan, maxChars) };
    case 'questions': {
      const questions = input.questions.slice(0, MAX_ITEMS).map(({ question, multi_select, options }) => ({
        question: item(question),
        multi_select,
        options: options.slice(0, MAX_ITEMS).map(({ label, description }) => ({
          label: item(label),
          description: description && item(description),
        })),
      }));
      return { ...input, questions };
    }
    case 'other': {
      const fields = input.fields.slice(0, MAX_ITEMS).map((field, _, { length }) => {
        const name = identifier(field.name) ?? '?';
        return { name, value: fieldText(name, field.value, Math.floor(maxChars / length)) };
      });
      const more = input.fields.length - fields.length;
      return { ...input, fields: more > 0 ? [...fields, { name: '…', value: `${more} more` }] : fields };
    }
  }
}

async function outputOf(read: (() => string | Promise<string>) | undefined): Promise<Output | null> {
  if (!read) return null;
  const { value, problem } = await attempt(read);
  return { text: value && lastLines(value, MAX_OUTPUT_LINES, MAX_OUTPUT_LINE_CHARS), problem };
}

async function callOf(
  call: IndexedCall,
  reader: DetailReader | undefined,
  maxChars: number,
): Promise<OpenCall> {
  const { id, tool, toolKind, target, agentId, state, ms, record } = call;
  const { value, problem } =
    reader && record
      ? await attempt(() => reader.input(call, record))
      : { value: null, problem: 'no transcript holds more of this call' };
  const prints = toolKind === 'shell' && state === 'running' && record !== null;
  const output = prints ? await outputOf(reader?.callOutput?.bind(reader, call)) : null;
  const input = value && cleanInput(value, maxChars);
  return { id, tool, target, agent_id: agentId, state, since: iso(ms), input, problem, output };
}

async function promptOf({ lastPrompt }: DetailIndex): Promise<LastReply | null> {
  if (!lastPrompt) return null;
  const { value, problem } = await attempt(() => readLastPrompt(lastPrompt));
  return { ts: iso(lastPrompt.ms), text: value && longText(value, MAX_PROMPT_CHARS), problem };
}

async function replyOf(
  { lastReply }: DetailIndex,
  reader: DetailReader | undefined,
): Promise<Pick<SessionDetail, 'last_reply' | 'question'>> {
  if (!lastReply || !reader) return { last_reply: null, question: null };
  const { value, problem } = await attempt(() => reader.reply(lastReply));
  const text = value && longText(value, MAX_TEXT_CHARS);
  // It is masked first, as a secret may be known only by what stands before the question.
  const whole =
    value && value.length > MAX_TEXT_CHARS ? longText(value.slice(-MAX_TEXT_CHARS), Infinity) : text;
  const asked = lastReply.endsAsking && whole && (closingQuestion(whole) ?? closingQuestion(value ?? ''));
  return { last_reply: { ts: iso(lastReply.ms), text, problem }, question: summary(asked, MAX_ITEM_CHARS) };
}

export async function readDetail(config: Config, index: DetailIndex): Promise<SessionDetail> {
  const provider = PROVIDERS.find(({ id }) => id === index.provider);
  const reader = await provider?.detail?.(config.paths[provider.id] as Paths, index);
  const calls = index.calls
    .slice(0, MAX_CALLS)
    .map((call, at) => callOf(call, reader, at === 0 ? MAX_TEXT_CHARS : MAX_LATER_CALL_CHARS));
  const background = index.background.slice(-MAX_BACKGROUND).map(async ({ id, command, ms }) => ({
    id,
    command,
    since: iso(ms),
    output: await outputOf(reader?.backgroundOutput?.bind(reader, id)),
  }));
  return {
    session: index.session,
    resume: index.hasEnded ? resumeCommand(config, index) : null,
    calls: await Promise.all(calls),
    calls_omitted: index.calls.length - calls.length,
    last_prompt: await promptOf(index),
    ...(await replyOf(index, reader)),
    task_list: index.tasks.slice(0, MAX_TASKS).map(({ subject, status }) => ({ subject, status })),
    task_problems: index.taskProblems
      .slice(0, MAX_ITEMS)
      .flatMap((text) => summary(text, MAX_ITEM_CHARS) ?? []),
    changed_files: index.changedFiles.map(({ path, added, removed }) => ({
      path,
      lines_added: added,
      lines_removed: removed,
    })),
    background: await Promise.all(background),
  };
}
