import * as z from 'zod';
import { Event } from '../model/schema/event.ts';
import { ActorState, HarnessState, Roots } from '../model/schema/harness.ts';
import { LogState, ScreenPatch } from '../model/schema/screen.ts';
import { channel, FollowTarget, id } from './requests.ts';

export const About = z.object({
  pid: z.int(),
  version: z.string(),
  build: z.string().describe('A digest of its code'),
  hostname: z.string(),
  pid_namespace: z.string().nullable().describe('On Linux, the one whose pids it sees'),
  now_ms: z.int().describe('Its clock'),
  on_demand: z.boolean().describe('Started by another command; exits once it has no clients'),
  for_relay: z.boolean().describe("Started by another machine's link"),
  since: z.string(),
  since_ms: z
    .number()
    .nullable()
    .describe("Where `since` is a day or a time: that, in the daemon's time zone"),
  roots: Roots,
  paths: z.record(z.string(), z.record(z.string(), z.string())).describe("Each product's folders and files"),
});
export type About = z.infer<typeof About>;

export const ActorStatus = z.object({
  name: z.string(),
  group: z.string(),
  state: ActorState,
  uptime_ms: z.int().nullable(),
  restarts: z.int(),
  timeouts: z.int(),
  skipped: z.int().nullable().describe('Null while the aggregator cannot be asked'),
  last_error: z.string().nullable(),
  problems: z.array(z.string()),
});
export type ActorStatus = z.infer<typeof ActorStatus>;

export const Status = About.extend({
  uptime_ms: z.int(),
  rss_bytes: z.int(),
  viewers: z.int(),
  actors: z.array(ActorStatus),
  idle: z.array(z.string()).describe('The services that start on demand, and are not running now'),
});
export type Status = z.infer<typeof Status>;

export const Frame = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('snapshot'),
    version: z.int(),
    epoch: z.string().describe('Changes when the aggregator restarts'),
    seq: z.int(),
    state: HarnessState,
  }),
  z.object({
    type: z.literal('delta'),
    seq: z.int(),
    op: z.enum(['add', 'replace', 'remove']),
    path: z.string(),
    value: z.unknown().optional(),
  }),
  z.object({ type: z.literal('heartbeat'), ts: z.iso.datetime() }),
  z.object({ type: z.literal('event'), event: Event }),
  z
    .object({ type: z.literal('missed'), count: z.int() })
    .describe('Events dropped while the client did not read'),
  FollowTarget.extend({
    type: z.literal('screen'),
    channel,
    log: LogState,
    stale: z.boolean().describe('The follower has crashed or hung, and the screen may be out of date'),
    failure: z.string().nullable().describe('Why the follower keeps crashing'),
    patch: ScreenPatch.nullable().describe('The first, and the first after any dropped frame, has every row'),
  }),
  z.object({ type: z.literal('reply'), id, result: z.unknown() }),
  z.object({ type: z.literal('error'), id, message: z.string() }),
]);
export type Frame = z.infer<typeof Frame>;
