import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Term } from '../../formats/query.ts';
import { compareOrigins, isTranscript, type SessionFile } from '../../model/files.ts';
import { Findings } from '../../search/findings.ts';
import { spellingOf } from '../../search/spelling.ts';
import type { FilePart } from '../part.ts';
import { partsOf } from '../scan.ts';
import { THREADS, type Threads } from '../threads.ts';
import type { Unread } from './order.ts';
import { type Searched, searchParts } from './parts.ts';

const TASK_BYTES = 4 * 2 ** 20;
/** A session in a database has no size. */
const TASK_PARTS = 100;
/** Enough to keep the threads busy while this one outlines what they have found. */
export const TASKS_AHEAD = 8 * THREADS;

/** A session that has been searched to its end, or until it had every term. */
export interface Result extends Unread {
  findings: Findings;
  isTitledApart: boolean;
  problems: string[];
}

interface Task {
  parts: FilePart[];
  /** The sessions that have a part in it or, having no files, come up with it. Only the last can go on in the next. */
  sessions: Result[];
  isLastWhole: boolean;
}

const bytesOf = (parts: FilePart[]): number => parts.reduce((bytes, { from, to }) => bytes + to - from, 0);

/** A title comes first, since it is the best snippet, and subagents last. */
const searchedOf = (files: SessionFile[]): SessionFile[] => [
  ...files.filter(({ kind }) => kind === 'title'),
  ...files.filter(isTranscript).sort(compareOrigins),
];

async function* tasksOf(sessions: Iterable<Unread>, terms: Term[]): AsyncGenerator<Task> {
  let task: Task = { parts: [], sessions: [], isLastWhole: true };
  for (const session of sessions) {
    const result: Result = { ...session, findings: new Findings(terms), isTitledApart: false, problems: [] };
    result.findings.offerId(session.id);
    task.sessions.push(result);
    for (const file of searchedOf(session.files)) {
      for (const part of await partsOf(file)) {
        if (result.findings.isComplete) break;
        if (task.parts.length >= TASK_PARTS || bytesOf(task.parts) >= TASK_BYTES) {
          yield { ...task, isLastWhole: false };
          task = { parts: [], sessions: [result], isLastWhole: true };
        }
        task.parts.push(part);
      }
    }
  }
  yield task;
}

/** Searches sessions in the given order, and gives them back in that order, a few at a time. */
export async function* search(
  sessions: Iterable<Unread>,
  terms: Term[],
  threads: Threads | undefined,
): AsyncGenerator<Result[]> {
  const sought = { terms, spellings: terms.map(spellingOf) };
  const run = async ({ parts }: Task): Promise<Searched[]> =>
    threads
      ? threads.run('searchParts', { parts, sought })
      : nextTurn().then(() => searchParts({ parts, sought }));
  const running: [Task, Promise<Searched[]>][] = [];
  const next = async (): Promise<Result[]> => {
    const [task, searching] = running.shift() as [Task, Promise<Searched[]>];
    const byId = new Map(task.sessions.map((result) => [result.id, result]));
    for (const { session, findings, isTitledApart, problems } of await searching) {
      const result = byId.get(session) as Result;
      for (const finding of findings) result.findings.add(finding);
      result.isTitledApart ||= isTitledApart;
      result.problems.push(...problems);
    }
    return task.isLastWhole ? task.sessions : task.sessions.slice(0, -1);
  };
  // Few at first, so that this thread has a core on which to make the first rows.
  let ahead = 1;
  for await (const task of tasksOf(sessions, terms)) {
    const searching = run(task);
    // It is awaited in its turn, or never if the search is given up.
    searching.catch(() => {});
    running.push([task, searching]);
    if (running.length < ahead) continue;
    yield await next();
    if (threads) ahead = Math.min(TASKS_AHEAD, 2 * ahead);
  }
  while (running.length > 0) yield await next();
}
