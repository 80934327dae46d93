// Which edits a rewind has taken back. Where no record says so, it is told from the client's copies of each file.
import { dirname, resolve } from 'node:path';
import { entryOf } from '../../model/collections.ts';
import type { PromptFact } from '../../model/facts.ts';
import type { Copy, RewindWatch, Undone } from '../../model/readings.ts';
import type { SessionContext } from './context.ts';
import type { Conversation } from './conversation.ts';
import type { SessionFacts } from './session-facts.ts';

/** A turn's end is in the registry within this time. A later return to rest is that from a dialog. */
const SETTLED_MS = 1000;
/** A rewind writes the files just before its dialog closes. An earlier write is someone else's, such as git's. */
const RESTORE_MS = 3000;
const MAX_WATCHED_FILES = 200;

export const isUndone = (undone: Undone[], ms: number): boolean =>
  undone.some(({ fromMs, toMs }) => fromMs <= ms && ms <= toMs);

/** Each file's copies, oldest first. */
function copiesByPath({ checkpoints, firstPlace }: Conversation): Map<string, Copy[]> {
  const byPath = new Map<string, Copy[]>();
  for (const { ms, copies } of checkpoints.toSorted((a, b) => a.ms - b.ms || a.offset - b.offset))
    for (const [name, copy] of copies) entryOf(byPath, name, () => []).push({ ms, copy });
  return new Map([...byPath].map(([name, copies]) => [resolve('/', firstPlace?.cwd ?? '', name), copies]));
}

const editTimes = ({ conversations }: SessionFacts, path: string): number[] =>
  conversations.flatMap(({ history }) =>
    [...(history.editsByPath.get(path)?.values() ?? [])].map(({ ms }) => ms),
  );

/** A prompt that follows the same record as an earlier one has taken that one's place. */
function rewoundTurns({ prompts }: Conversation): { fromMs: number; lastTurnMs: number; toMs: number }[] {
  const byParent = new Map<string, PromptFact>();
  return prompts
    .toSorted((a, b) => a.offset - b.offset)
    .flatMap((prompt, index, all) => {
      if (prompt.follows === undefined) return [];
      const replaced = byParent.get(prompt.follows);
      byParent.set(prompt.follows, prompt);
      const lastTurnMs = all[index - 1]?.ms ?? prompt.ms;
      return replaced ? { fromMs: replaced.ms, lastTurnMs, toMs: prompt.ms } : [];
    });
}

function undoneIn(facts: SessionFacts, main: Conversation, undone: Undone[]): void {
  const byPath = copiesByPath(main);
  // A file that still has its last copy is as it was then. After a commit, a switch of branch would explain that too.
  const commitTimes = [...main.history.working.values()].flatMap(({ call }) =>
    call.work?.commits ? call.ms : [],
  );
  for (const [path, copies] of byPath) {
    const times = editTimes(facts, path);
    for (const [index, { ms: toMs, copy }] of copies.entries()) {
      const { ms: fromMs = toMs, copy: before } = copies[index - 1] ?? {};
      const isWithin = (ms: number): boolean => fromMs <= ms && ms < toMs;
      if (copy === before && times.some(isWithin) && !commitTimes.some(isWithin))
        undone.push({ path, fromMs, toMs: toMs - 1 });
    }
  }
  for (const { fromMs, lastTurnMs, toMs } of rewoundTurns(main)) {
    const edited = [...byPath].flatMap(([path, copies]) => {
      const own = undone.filter((each) => each.path === path);
      const times = editTimes(facts, path).filter((ms) => fromMs <= ms && ms < toMs && !isUndone(own, ms));
      const next = copies.findIndex(({ ms }) => ms >= toMs);
      if (times.length === 0 || next < 1) return [];
      // Only the conversation went back if a file has changed since the last turn began, just as that turn left it.
      const hasChanged = copies[next]?.copy !== copies[next - 1]?.copy;
      return { path, wasKept: times.every((ms) => ms >= lastTurnMs === hasChanged) };
    });
    if (!edited.some(({ wasKept }) => wasKept))
      undone.push(...edited.map(({ path }) => ({ path, fromMs, toMs: toMs - 1 })));
  }
}

function undoneOnRecord({ mains, conversations }: SessionFacts): Undone[] {
  const rewind = mains.at(-1)?.turn.rewind;
  if (!rewind?.restored) return [];
  const { sinceMs: fromMs, paths } = rewind.restored;
  return conversations
    .flatMap(({ history }) => [...history.editsByPath.keys()])
    .filter((path) => paths.some((restored) => path.endsWith(`/${restored}`)))
    .map((path) => ({ path, fromMs, toMs: rewind.ms }));
}

export function undoneOf(facts: SessionFacts): Undone[] {
  const undone = [...facts.restored, ...undoneOnRecord(facts)];
  for (const main of facts.mains) if (main.checkpoints.length > 0) undoneIn(facts, main, undone);
  return undone;
}

/** Whether the last turn was taken back, or files were put back after it, so that its reply no longer holds. */
export function isRewound({ restored, mains }: SessionFacts): boolean {
  const turn = mains.at(-1)?.turn;
  return Boolean(turn && (turn.rewind || restored.some(({ toMs }) => toMs >= turn.progressMs)));
}

export function rewindStampOf({ restored, mains }: SessionFacts): string {
  const rewind = mains.at(-1)?.turn.rewind;
  return [restored.length, rewind?.offset, rewind?.ms].join();
}

/** The files to look at, for a session that has been in a dialog since its turn ended. */
export function rewindWatchOf({ facts, evidence, status }: SessionContext): RewindWatch | null {
  const main = facts.mains.at(-1);
  const sinceMs = evidence.stated?.sinceMs ?? 0;
  if (status !== 'idle' || !main?.checkpoints.length || sinceMs < main.turn.progressMs + SETTLED_MS)
    return null;
  const folder = dirname(main.file.path);
  const files = [...copiesByPath(main)].slice(-MAX_WATCHED_FILES).flatMap(([path, all]) => {
    const lastEditMs = editTimes(facts, path).reduce((a, b) => Math.max(a, b), -Infinity);
    const copies = all
      .filter(({ ms, copy }, index) => ms <= lastEditMs && copy !== all[index - 1]?.copy)
      .map(({ ms, copy }) => ({ ms, copy: copy && resolve(folder, copy) }));
    return copies.length > 0 ? { path, copies } : [];
  });
  const turnEndMs = main.turn.progressMs;
  const fromMs = Math.max(turnEndMs, sinceMs - RESTORE_MS);
  return { session: facts.found.id, turnEndMs, fromMs, untilMs: sinceMs + SETTLED_MS, files };
}
