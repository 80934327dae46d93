import { type Json, object, string } from '../../formats/json.ts';
import { identifier, pathText } from '../../formats/text.ts';

// Codex calls a conversation a thread, and its file a rollout. A subagent is a thread too.

const UUID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
/** A second id follows the thread's in the file that a rewind starts. */
const ROLLOUT_NAME = new RegExp(String.raw`^rollout-.*?(${UUID})(?:_${UUID})?\.jsonl$`);
const LOCK_NAME = new RegExp(String.raw`^(${UUID})\.lock$`);
const UUID_V7 = /^([\da-f]{8})-([\da-f]{4})-7/;

export const threadOfRollout = (name: string): string | null => ROLLOUT_NAME.exec(name)?.[1] ?? null;

export const threadOfLock = (name: string): string | null => LOCK_NAME.exec(name)?.[1] ?? null;

/** When a thread or a turn was made, as its id says. */
export function timeOfId(id: unknown): number | null {
  const [, high, low] = UUID_V7.exec(string(id) ?? '') ?? [];
  return high ? parseInt(`${high}${low}`, 16) : null;
}

/** What the `session_meta` at the start of a rollout says of its thread's origin. */
export interface ThreadMeta {
  /** The thread that spawned it. A fork has none. */
  parent: string | null;
  /** The thread at the top of a subagent's tree. Older clients do not name it. */
  top: string | null;
  cwd: string | null;
  isFromTerminal: boolean;
  /** Another thread or the client itself started it. Older clients name no parent for their own helpers. */
  isHelper: boolean;
  isReview: boolean;
}

export const spawnOf = (meta: Json): Json => object(object(object(meta.source).subagent).thread_spawn);

export function threadMeta(meta: Json): ThreadMeta {
  const parent = identifier(spawnOf(meta).parent_thread_id ?? meta.parent_thread_id);
  const top = parent && meta.session_id !== meta.id ? identifier(meta.session_id) : null;
  const { subagent } = object(meta.source);
  return {
    parent,
    top,
    cwd: pathText(meta.cwd),
    isFromTerminal: meta.originator === 'codex-tui',
    isHelper: Boolean(subagent),
    isReview: subagent === 'review',
  };
}
