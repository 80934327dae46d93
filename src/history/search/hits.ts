import { Recency } from '../../actors/sessions/recency.ts';
import type { Term } from '../../formats/query.ts';
import type { SessionFile } from '../../model/files.ts';
import type { Match } from '../../model/schema/sessions-report.ts';
import type { HeldSessions } from '../held-sessions.ts';
import type { History, PastSession } from '../history.ts';
import type { ScanOptions } from '../scan.ts';
import { THREADED_BYTES, Threads } from '../threads.ts';
import { type Dated, inOrder, newestFirst } from './order.ts';
import { Relatives } from './relatives.ts';
import { type Result, search, TASKS_AHEAD } from './search.ts';

/** A screenful of hits is outlined at once. Later ones wait ever longer, since each batch reads its relatives again. */
const FIRST_BATCHES = [2, 16];
const FIRST_WAIT_MS = 150;

export interface Hit extends PastSession {
  matches: Match[];
  /** Has the session, and all that bears on its cost. */
  history: History;
}

const sizeOf = (files: SessionFile[]): number => files.reduce((bytes, { size }) => bytes + size, 0);

/** The sessions that have all the terms, newest first, as they are found. Only they and their relatives are outlined. */
export async function* hitsOf(
  held: HeldSessions,
  terms: Term[],
  { signal, onProgress }: Omit<ScanOptions, 'cache'>,
): AsyncGenerator<Hit[]> {
  const totalBytes = held.sessions.reduce((bytes, { files }) => bytes + sizeOf(files), 0);
  const threads = totalBytes < THREADED_BYTES ? undefined : new Threads(TASKS_AHEAD);
  const recency = new Recency();
  const relatives = new Relatives(held.sessions, recency);
  const outline = async (results: Result[]): Promise<Hit[]> => {
    const own = results.flatMap(({ files }) => files);
    const history = await held.outline([...own, ...relatives.of(results)], { threads });
    const sessions = history.sessions();
    return results.flatMap(({ id, findings }) => {
      const session = sessions.get(id);
      findings.offer('title', session?.title ?? '');
      const matches = findings.list.map(({ in: place, snippet, ranges }) => ({ in: place, snippet, ranges }));
      return session && findings.isComplete ? { ...session, matches, history } : [];
    });
  };

  let doneBytes = 0;
  const candidates: Result[] = [];
  /** Outlined, but a session that is still to come may be newer. */
  let hits: Hit[] = [];
  const batches = FIRST_BATCHES.values();
  let batch = batches.next().value ?? Infinity;
  let waitMs = FIRST_WAIT_MS;
  let dueMs = 0;
  let searched: Dated | undefined;
  async function* release(isLast: boolean): AsyncGenerator<Hit[]> {
    do {
      if (candidates.length > 0 && (isLast || candidates.length >= batch || performance.now() >= dueMs)) {
        const taken = candidates.splice(0, batch);
        hits = hits.concat(await outline(taken)).sort(newestFirst);
        if (taken.length === batch) batch = batches.next().value ?? Infinity;
        dueMs = performance.now() + (waitMs *= 2);
      }
      const next = candidates[0] ?? (isLast ? undefined : searched);
      const older = next ? hits.findIndex((hit) => newestFirst(hit, next) > 0) : -1;
      const ready = hits.splice(0, older < 0 ? hits.length : older);
      if (ready.length > 0) yield ready;
    } while (candidates.length >= (isLast ? 1 : batch));
  }

  try {
    for await (const results of search(inOrder(held.sessions, recency), terms, threads)) {
      signal?.throwIfAborted();
      for (const result of results) {
        for (const problem of result.problems) held.problems.add(problem);
        if (result.findings.isComplete || result.isTitledApart) candidates.push(result);
        doneBytes += sizeOf(result.files);
        searched = result;
      }
      onProgress(doneBytes, totalBytes);
      yield* release(false);
    }
    yield* release(true);
  } finally {
    await threads?.end();
  }
}
