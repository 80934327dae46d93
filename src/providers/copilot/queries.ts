// Only the table assistant_usage_events is read: the others hold prompts and replies.
import { amount, time } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { Fact } from '../../model/facts.ts';
import { sqliteClient } from '../../sqlite/client.ts';
import { bytes, hasTable, type Sql, textOf } from '../../sqlite/sql.ts';
import { Requests } from './requests.ts';

const TABLE = 'assistant_usage_events';

export interface RowCount {
  session: string;
  agent: string | null;
  count: number;
  lastId: number;
  lastMs: number;
}

/** A column can hold text whatever its type, and only `bytes` may select that. */
const number = (column: string): string => `iif(typeof(${column}) IN ('integer', 'real'), ${column}, NULL)`;

/** SQLite's own default is UTC, without saying so. */
const timeOf = (value: unknown): number | null => time(textOf(value)?.replace(/^(\S+) ([\d:.]+)$/, '$1T$2Z'));

/** How many rows each conversation has gained after the one with this id. Old releases have no such table. */
function rowCounts(sql: Sql, afterId: number): RowCount[] {
  if (!hasTable(sql, TABLE)) return [];
  const rows = sql.all(
    `SELECT ${bytes('session_id')} AS session, ${bytes('agent_id')} AS agent, count(*) AS count, max(id) AS id,
       ${bytes('created_at')} AS created FROM db.${TABLE} NOT INDEXED WHERE id > ? GROUP BY session_id, agent_id`,
    afterId,
  );
  return rows.map((row) => ({
    session: textOf(row.session) ?? '',
    agent: textOf(row.agent) || null,
    count: amount(row.count) ?? 0,
    lastId: amount(row.id) ?? 0,
    lastMs: timeOf(row.created) ?? 0,
  }));
}

function requests(sql: Sql, { session, agent }: Pick<RowCount, 'session' | 'agent'>): Fact[] {
  const made = new Requests(session);
  const rows = sql.all(
    `SELECT id, ${bytes('model')} AS model, ${bytes('initiator')} AS initiator, ${bytes('created_at')} AS created,
       ${number('input_tokens')} AS inputTokens, ${number('output_tokens')} AS outputTokens,
       ${number('cache_read_tokens')} AS cacheReadTokens, ${number('cache_write_tokens')} AS cacheWriteTokens
     FROM db.${TABLE} WHERE session_id = ? AND ifnull(agent_id, '') = ? ORDER BY id`,
    session,
    agent ?? '',
  );
  return rows.map((row) => {
    const offset = amount(row.id) ?? 0;
    const ms = timeOf(row.created);
    if (ms === null) return { kind: 'skipped', offset, cause: 'a request in the database has no time' };
    const aside = textOf(row.initiator) === 'compaction';
    return made.next({ ...row, model: textOf(row.model) }, identifier(agent), { offset, ms }, aside);
  });
}

export const QUERIES = { rowCounts, requests };

export const { ask } = sqliteClient<typeof QUERIES>('copilot');
