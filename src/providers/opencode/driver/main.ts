// The entry of the driver process. Its channel to the parent is all that keeps it alive.
import { QUERIES } from './queries.ts';
import type { Answer, Job } from './channel.ts';
import { Connection } from './connection.ts';

const NO_DRIVER =
  'reading it needs the optional package libsql, which does not load here. Install mishkan-watch again, with --include=optional';

const connecting = import('libsql').then(
  ({ default: Database }) => new Connection(Database),
  () => null,
);

async function answer({ query, database, argument }: Job): Promise<Answer> {
  const connection = await connecting;
  if (!connection) return { cause: NO_DRIVER };
  try {
    const result = await connection.read(database, () => QUERIES[query](connection, argument as never));
    return { result: JSON.stringify(result) };
  } catch (error) {
    return { cause: (error as Error).message };
  }
}

process.on('message', async (job: Job) => process.send?.(await answer(job)));
