import { time } from '../../../formats/json.ts';
import type { Sql } from '../../../sqlite/sql.ts';

// OpenCode 2 has tables of its own in the same database. At its first start it copies the sessions of 1.x there under
// the same ids, and 1.x can go on writing to the old ones. So both are read as one, and a copy counts as its original.

const V2_COLUMNS =
  `id parent_id directory title agent version time_created time_updated time_suspended time_idle
  time_viewed cost tokens_input tokens_output tokens_reasoning tokens_cache_read tokens_cache_write`.split(
    /\s+/,
  );
const SESSION = 'id, parent_id, directory, title, version, time_created, time_updated';
const MESSAGE = 'id, session_id, time_created';

/** A database, with the tables that it has at the time of a query. */
export interface Db extends Sql {
  has(name: string): boolean;
  hasV1: boolean;
  hasV2: boolean;
  /** When the sessions of 1.x were copied. 0 if they never were. */
  migratedMs: number;
  /** To select from: the sessions of both, with `is_v2`. */
  sessions: string;
  /** To select from: the messages of both, without their data. `type` is null for one of 1.x. */
  messages: string;
  /** Those in which some release has put sessions in a form that we do not know. */
  unknown: string[];
}

const unionOf = (...selects: (string | false)[]): string =>
  `(${selects.filter(Boolean).join(' UNION ALL ')})`;

function migratedMsOf(sql: Sql): number {
  const query = `SELECT time_updated FROM kv WHERE key = 'migration.v1-v2' AND value LIKE '%"completed"%'`;
  return time(sql.all(query)[0]?.time_updated) ?? 0;
}

function dbOf(sql: Sql): Db {
  const names = sql
    .all<{ name: string }>(`SELECT name FROM db.sqlite_master WHERE type = 'table'`)
    .map(({ name }) => name);
  const has = (name: string): boolean => names.includes(name);
  const columns = has('session_v2') ? sql.all(`SELECT name FROM pragma_table_info('session_v2')`) : [];
  const hasV1 = has('session') && has('part');
  const hasV2 =
    has('session_message') && V2_COLUMNS.every((each) => columns.some(({ name }) => name === each));
  const migratedMs = hasV1 && hasV2 && has('kv') ? migratedMsOf(sql) : 0;
  // One that was copied and has no copy was deleted in 2, unless 1.x has written to it since.
  const isOnlyOld = `WHERE id NOT IN (SELECT id FROM session_v2) AND max(time_created, time_updated) >= ${migratedMs}`;
  // Some 1.x releases note only a change of agent or model in `session_message`.
  const hasStrays =
    !hasV2 &&
    has('session_message') &&
    sql.all(`SELECT 1 FROM session_message WHERE type NOT LIKE '%-switched' LIMIT 1`).length > 0;
  return {
    all: (query, ...parameters) => sql.all(query, ...parameters),
    has,
    hasV1,
    hasV2,
    migratedMs,
    sessions: unionOf(
      hasV2 && `SELECT ${SESSION}, 1 AS is_v2, agent, time_suspended, time_idle, time_viewed FROM session_v2`,
      hasV1 &&
        `SELECT ${SESSION}, 0 AS is_v2, NULL AS agent, NULL AS time_suspended, NULL AS time_idle, NULL AS time_viewed
          FROM session ${hasV2 ? isOnlyOld : ''}`,
    ),
    messages: unionOf(
      hasV1 && `SELECT ${MESSAGE}, CAST(NULL AS TEXT) AS type FROM message`,
      hasV2 &&
        `SELECT ${MESSAGE}, type FROM session_message
          WHERE +type IN ('user', 'synthetic', 'assistant', 'compaction', 'idle')
          ${hasV1 ? 'AND id NOT IN (SELECT id FROM message)' : ''}`,
    ),
    unknown: [
      ...names.filter((name) => /^session_v\d+$/.test(name) && !(hasV2 && name === 'session_v2')),
      ...(hasStrays ? ['session_message'] : []),
    ],
  };
}

export const withTables =
  <Argument, Result>(query: (db: Db, argument: Argument) => Result) =>
  (sql: Sql, argument: Argument): Result =>
    query(dbOf(sql), argument);
