import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { entryOf } from '../../actors/tree.ts';
import type { SearchTask } from '../../actors/workers/search.ts';
import { isTranscript, type SessionFile } from '../../model/files.ts';

const MAX_THREADS = 4;

/** The ids of the sessions that have the text in a prompt or a changed file. */
export async function search(files: SessionFile[], text: string): Promise<Set<string>> {
  const pool = new Piscina<SearchTask, boolean>({
    filename: entryOf('search').href,
    minThreads: 0,
    maxThreads: Math.min(MAX_THREADS, availableParallelism()),
    idleTimeout: Infinity,
  });
  const found = new Set<string>();
  const look = async (file: SessionFile): Promise<void> => {
    if (await pool.run({ file, text })) found.add(file.session);
  };
  await Promise.all(files.filter(isTranscript).map(look)).finally(() => pool.destroy());
  return found;
}
