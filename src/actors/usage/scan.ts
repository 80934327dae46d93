import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { RequestFact, SkippedFact } from '../../state/facts.ts';
import type { SessionFile } from '../../state/files.ts';
import { type Opening, Spend } from '../../state/spend.ts';
import { poolOf } from '../pools.ts';
import { Strays } from '../sessions/strays.ts';
import { Walker } from '../sessions/walk.ts';

/** A task is this much of one large file, or of many small ones. */
const TASK_BYTES = 16 * 2 ** 20;
const THREADS = Math.min(4, availableParallelism());

export interface Piece {
  file: SessionFile;
  from: number;
  to: number;
}

export interface Findings {
  requests: RequestFact[];
  skipped: SkippedFact[];
  opening: Opening | null;
  failure: string | null;
}

export interface Scan {
  spend: Spend;
  problems: string[];
}

function* filesIn(projectsDir: string, walker: Walker): Generator<SessionFile> {
  const strays = new Strays();
  for (const folder of walker.list(projectsDir)) {
    const project = join(projectsDir, folder.name);
    for (const [name, hasFolder] of walker.sessionsIn(project)) {
      for (const file of walker.holdings(project, name, hasFolder).files) {
        const stray = file.agent === null && strays.roleOf(file.path);
        if (file.kind === 'transcript' || file.kind === 'model_calls')
          yield stray ? { ...file, ...stray } : file;
      }
    }
  }
}

function* tasksOf(files: Iterable<SessionFile>): Generator<Piece[]> {
  let [task, bytes]: [Piece[], number] = [[], 0];
  for (const file of files) {
    const step = file.kind === 'transcript' ? TASK_BYTES : Infinity;
    for (let from = 0; from === 0 || from < file.size; from += step) {
      const to = Math.min(file.size, from + step);
      task.push({ file, from, to });
      if ((bytes += to - from) < TASK_BYTES) continue;
      yield task;
      [task, bytes] = [[], 0];
    }
  }
  if (task.length > 0) yield task;
}

/** Reads the requests of every transcript that was written to since `cutoffMs`. */
export async function scanUsage(
  projectsDir: string,
  cutoffMs: number,
  onProgress: (bytes: number, total: number) => void,
): Promise<Scan> {
  const walker = new Walker();
  const spend = new Spend();
  const troubles = new Map<string, { cause: string; skipped: number }>();
  const pool = await poolOf<Piece[], Findings[]>('usage', THREADS);
  const runs: Promise<void>[] = [];
  let done = 0;
  const take = ({ file, from, to }: Piece, { requests, skipped, opening, failure }: Findings): void => {
    for (const request of requests) spend.add(file, request);
    if (opening) spend.open(file, opening);
    const cause = failure ?? skipped[0]?.cause;
    if (cause)
      troubles.set(file.path, { cause, skipped: skipped.length + (troubles.get(file.path)?.skipped ?? 0) });
    done += to - from;
  };
  const recent = [...filesIn(projectsDir, walker)].filter((file) => file.modifiedMs >= cutoffMs);
  const total = recent.reduce((sum, file) => sum + file.size, 0);
  for (const task of tasksOf(recent)) {
    runs.push(
      pool.run(task).then((all) => {
        task.forEach((piece, index) => take(piece, all[index] as Findings));
        onProgress(done, total);
      }),
    );
  }
  await Promise.all(runs).finally(() => pool.destroy());
  const problems = [...troubles].map(
    ([path, { cause, skipped }]) => `${path}: ${skipped > 0 ? `${skipped} skipped: ` : ''}${cause}`,
  );
  return { spend, problems: [...walker.problems.values(), ...problems.sort()] };
}
