import { basename } from 'node:path';
import { isObject, type Json, object, parseObject, time } from '../../formats/json.ts';
import { entryOf } from '../../model/collections.ts';
import type { FileRole, SessionFile } from '../../model/files.ts';
import { isMissing, type OpenFile, withFile } from '../../tail/file.ts';
import { type Heads, sessionFile } from '../../tail/folder-lister.ts';
import { readLines } from '../../tail/lines.ts';
import { orElse } from '../../tail/load.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import { unpackedLines } from '../../tail/zstd.ts';
import { COMPRESSED } from './layout.ts';
import { threadMeta, type ThreadMeta, threadOfRollout } from './thread.ts';

const HEAD_BYTES = 2048;
const SEARCH_BYTES = 2 ** 18;
/** Of the threads that were begun in a review's folder before it, so many are searched for its parent. */
const MAX_SEARCHED = 8;
const LINK_DELAY_MS = 2000;
const TURN_ID = /"turn_id":"[\da-f-]{36}"/;
/** An end to parents that lead in a circle. */
const MAX_DEPTH = 16;
/** For a first line that is broken, or a file that cannot be read. Its reader will name the cause. */
const BROKEN: Json = {};
/** Until its first line has been read. */
const NO_ROLE: FileRole = { provider: 'codex', kind: 'transcript', session: '', agent: null, run: null };

/** The first record, or null while it is not whole. Most of it is a prompt, which follows all that is needed here. */
function firstRecord(file: OpenFile): Json | null {
  const head = file.read(0, HEAD_BYTES).toString();
  const cut = head.indexOf(',"base_instructions":');
  const short = cut < 0 ? null : orElse(null, () => parseObject(`${head.slice(0, cut)}}}`));
  if (object(short?.payload).source) return short;
  let record: Json | null = null;
  const end = endOfLines(file, 0, 0);
  readLines(file, { from: 0, to: Math.min(end, HEAD_BYTES), end }, (line) => {
    record ??= orElse(BROKEN, () => parseObject(`${line}`));
  });
  return record;
}

function firstRecordInEitherForm(path: string): Json | null {
  try {
    return withFile(path, firstRecord);
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  for (const [line] of unpackedLines(path + COMPRESSED)) if (line) return parseObject(line.text ?? '');
  return null;
}

/** What a first line tells. It is `unknown` if its records are not of the kind that every known client writes. */
type Head = { meta: ThreadMeta; ms: number | null } | 'unknown' | 'broken';

function headOf(path: string): Head | null {
  const record = orElse(BROKEN, () => firstRecordInEitherForm(path));
  if (!record || record === BROKEN) return record && 'broken';
  if (typeof record.type !== 'string' || !isObject(record.payload)) return 'unknown';
  return {
    meta: threadMeta(record.type === 'session_meta' ? record.payload : {}),
    ms: time(record.timestamp),
  };
}

/** The first match in a plain rollout, which is read a part at a time. */
const findIn = (path: string, pattern: RegExp): RegExpExecArray | null =>
  orElse(null, () =>
    withFile(path, (file) => {
      for (let from = 0; from < file.stats.size; from += SEARCH_BYTES - HEAD_BYTES) {
        const match = pattern.exec(file.read(from, SEARCH_BYTES).toString('latin1'));
        if (match) return match;
      }
      return null;
    }),
  );

/**
 * Whose each rollout is. A subagent's lies among all the others, and only its first line names its parent.
 * A rollout is known by its plain path, also while it is compressed.
 */
export class Rollouts {
  /** Files whose records are not of the kind that every known client writes. */
  readonly unknown = new Set<string>();
  private readonly threads = new Map<string, ThreadMeta>();
  private readonly threadByPath = new Map<string, string>();
  private readonly pathsByThread = new Map<string, Set<string>>();

  constructor(private readonly heads?: Heads) {}

  metaOf(thread: string): ThreadMeta | undefined {
    return this.threads.get(thread);
  }

  /** Oldest first. */
  pathsOf(thread: string): string[] {
    return [...(this.pathsByThread.get(thread) ?? [])].sort();
  }

  /** The session that a thread is part of: itself, unless it is a subagent. */
  sessionOf(thread: string, depth = 0): string {
    const { parent, top } = this.threads.get(thread) ?? {};
    return top ?? (parent && depth < MAX_DEPTH ? this.sessionOf(parent, depth + 1) : thread);
  }

  /** With the `file` that is there now, its first line may be known from an earlier run. */
  roleOf(path: string, file?: SessionFile): FileRole | null {
    const thread = this.threadByPath.get(path) ?? this.learn(path, file);
    if (!thread) return null;
    const session = this.sessionOf(thread);
    return {
      provider: 'codex',
      kind: 'transcript',
      session,
      agent: session === thread ? null : thread,
      run: null,
    };
  }

  /** Where both forms are there, the plain one is the newer or the same. */
  fileAt(path: string): SessionFile[] {
    const [plain] = sessionFile(path, NO_ROLE);
    const [file] = plain ? [plain] : sessionFile(path + COMPRESSED, { ...NO_ROLE, kind: 'whole_transcript' });
    const role = file && this.roleOf(path, file);
    return role ? [Object.assign(file, { session: role.session, agent: role.agent })] : [];
  }

  keepOnly(paths: Set<string>): void {
    for (const path of this.unknown) if (!paths.has(path)) this.unknown.delete(path);
    for (const [path, thread] of this.threadByPath) {
      if (paths.has(path)) continue;
      const others = this.pathsByThread.get(thread);
      this.threadByPath.delete(path);
      others?.delete(path);
      if (others?.size === 0) for (const map of [this.pathsByThread, this.threads]) map.delete(thread);
    }
  }

  /** An older client's review names no parent. Its turn's id is in the rollout of the thread that asked for it. */
  private reviewedThread(path: string, { cwd }: ThreadMeta): string | null {
    const turn = findIn(path, TURN_ID)?.[0];
    if (!turn) return null;
    const earlier = [...this.threadByPath].filter(([other, thread]) => {
      const meta = this.threads.get(thread);
      return meta?.cwd === cwd && !meta.isHelper && basename(other) < basename(path);
    });
    const newest = earlier.sort(([a], [b]) => (basename(a) < basename(b) ? 1 : -1)).slice(0, MAX_SEARCHED);
    return newest.find(([other]) => findIn(other, new RegExp(turn)))?.[1] ?? null;
  }

  private learn(path: string, file?: SessionFile): string | null {
    const thread = threadOfRollout(basename(path));
    if (!thread) return null;
    const head = file && this.heads ? this.heads.headOf(file, () => headOf(path)) : headOf(path);
    if (!head) return null;
    this.unknown[head === 'unknown' ? 'add' : 'delete'](path);
    if (head === 'unknown') return null;
    if (head === 'broken') return thread;
    let { meta } = head;
    if (meta.isReview && !meta.parent) {
      meta = { ...meta, parent: this.reviewedThread(path, meta) };
      // The link is written a moment after the first line, so a new file is left for its next change.
      if (!meta.parent && Math.abs(Date.now() - (head.ms ?? 0)) < LINK_DELAY_MS) return null;
    }
    this.threads.set(thread, meta);
    this.threadByPath.set(path, thread);
    entryOf(this.pathsByThread, thread, () => new Set()).add(path);
    return thread;
  }
}
