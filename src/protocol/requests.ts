import * as z from 'zod';
import { LogQuery } from '../model/schema/log.ts';
import { MAX_QUERY_CHARS } from '../formats/query.ts';
import { MAX_HISTORY_ROWS } from '../model/schema/history.ts';
import { ReportQuestion, UsageQuestion } from '../model/schema/reports.ts';
import { Attention } from '../model/schema/session.ts';
import { TerminalKind } from '../model/schema/terminal.ts';
import { TERMINAL_ID } from '../terminals/kind.ts';
import { DEFAULT_RENDERER, RENDERER_NAMES } from '../terminals/renderers/renderer.ts';

export const id = z.int().optional().describe('Echoed in the reply');
export const channel = z.int().optional().describe('A client may follow one terminal on each channel');

export const FollowTarget = z.object({
  host: z.string().optional().describe('Of a terminal on another machine'),
  kind: TerminalKind.optional().describe('agent-tty unless given'),
  home: z.string().regex(/^\/[^\0]*$/, 'not an absolute path'),
  terminal: z.string().regex(TERMINAL_ID, 'not a terminal id'),
  server_pid: z
    .int()
    .optional()
    .describe('With it, a pane of a later server on that socket counts as closed'),
  renderer: z.enum(RENDERER_NAMES).default(DEFAULT_RENDERER),
});
export type FollowTarget = z.infer<typeof FollowTarget>;

export const SeenRequest = Attention.pick({ kind: true, since: true }).extend({
  session: z.string().max(500),
});

export const Request = z.discriminatedUnion('op', [
  z
    .object({
      op: z.literal('subscribe'),
      id,
      filter: z
        .object({
          project: z.string().optional(),
          session: z.string().optional(),
          brief: z.boolean().optional().describe("Leave old sessions' recent_events empty"),
          local: z
            .boolean()
            .optional()
            .describe("Leave out other hosts' sessions. A `sync` then waits for no host"),
        })
        .nullish(),
      events: z.boolean().optional().describe('Also send event frames'),
      state: z.boolean().optional().describe('False stops snapshots and deltas'),
    })
    .describe('Narrows what is sent, or asks for event frames'),
  z.object({ op: z.literal('resync'), id }).describe('Asks for a new snapshot'),
  z.object({ op: z.literal('sync'), id }).describe('Replies once all that is on disk now has been sent'),
  z
    .object({ op: z.literal('terminal_homes'), id, homes: z.array(z.string()).max(32) })
    .describe('Lists further agent-tty homes while this client is connected'),
  FollowTarget.extend({ op: z.literal('follow'), id, channel }).describe(
    'Send screen frames, of this terminal only',
  ),
  z.object({ op: z.literal('unfollow'), id, channel }).describe('Ends the screen frames'),
  z
    .object({ op: z.literal('detail'), id, session: z.string() })
    .describe("Replies with a session's long texts, to this client only"),
  z
    .object({ op: z.literal('diff'), id, session: z.string() })
    .describe(
      "Replies with what is uncommitted in a session's worktree and with its commits, to this client only",
    ),
  LogQuery.extend({ op: z.literal('log'), id }).describe(
    'Replies with a page of a conversation, to this client only',
  ),
  z
    .object({ op: z.literal('label'), id, session: z.string(), agent: z.string().nullish() })
    .describe("Replies with the start of a session's or a subagent's first prompt, to this client only"),
  z
    .object({ op: z.literal('events'), id, session: z.string() })
    .describe("Replies with a session's recent_events, also if it is old"),
  z
    .object({
      op: z.literal('history'),
      id,
      query: z
        .string()
        .max(MAX_QUERY_CHARS)
        .optional()
        .describe('Words and quoted phrases, as for `sessions`'),
    })
    .describe(
      "Starts a search of all sessions on disk, in place of this client's last one. Replies with a page",
    ),
  UsageQuestion.extend({ op: z.literal('usage'), id }).describe('Replies with the rows of `usage`'),
  ReportQuestion.extend({
    op: z.literal('sessions'),
    id,
    query: z.string().max(MAX_QUERY_CHARS).optional(),
    limit: z.int().min(0).max(MAX_HISTORY_ROWS),
  }).describe('Replies with the rows of `sessions`, all at once'),
  z.object({ op: z.literal('history_more'), id }).describe('Replies with the next page of that search'),
  z.object({ op: z.literal('history_stop'), id }).describe('Ends that search'),
  z
    .object({ op: z.literal('ending'), id, session: z.string() })
    .describe('Replies with how a past session ended and what it left behind, also if it is not held'),
  SeenRequest.extend({ op: z.literal('seen'), id }).describe(
    'The user has read the attention of this kind and time',
  ),
  z
    .object({ op: z.literal('host'), id, name: z.string().max(255) })
    .describe(
      'Link to this host of config.json, or else ssh destination, while this client is connected. Replies with its name',
    ),
  z.object({ op: z.literal('summary'), id }).describe('Replies with the counts and the cost'),
  z
    .object({ op: z.literal('about'), id })
    .describe('Replies with what the daemon watches, and a digest of its code as build'),
  z.object({ op: z.literal('status'), id }).describe("Replies with each actor's health"),
  z.object({ op: z.literal('restart'), id, actor: z.string() }).describe('Restarts one actor'),
  z.object({ op: z.literal('stop'), id }).describe('Stops the daemon'),
]);
export type Request = z.infer<typeof Request>;
