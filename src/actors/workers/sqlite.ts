import { PROVIDERS } from '../../providers/index.ts';
import type { Answer, Job } from '../../sqlite/client.ts';
import { Connection } from '../../sqlite/connection.ts';

const NO_LIBRARY =
  'reading it needs the optional package libsql, which does not load here. Install mishkan-watch again, with --include=optional';

export interface SqliteApi {
  answer(job: Job): Promise<Answer>;
}

/** The SQLite driver. A database that cannot be read is an answer, and no crash. */
export default async function start(): Promise<SqliteApi> {
  const library = await import('libsql').catch(() => null);
  const connection = library && new Connection(library.default);
  return {
    async answer({ provider, query, database, argument }) {
      if (!connection) return { cause: NO_LIBRARY };
      const queries = await PROVIDERS.find(({ id }) => id === provider)?.queries?.();
      return connection
        .read(database, () => queries?.[query]?.(connection, argument as never))
        .then(
          (result) => ({ result: JSON.stringify(result) }),
          (error: Error) => ({ cause: error.message }),
        );
    },
  };
}
