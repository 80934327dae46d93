import { BadRecord, badRecordCause, type Json, object, parseObject, time } from '../../../formats/json.ts';
import { bytes, MAX_VALUE_BYTES, type Sql, textOf } from '../../../sqlite/sql.ts';

/** A row of `message` or `part`. One that cannot be parsed has a `fault`, and empty data. */
export interface DataRow {
  id: string;
  ms: number;
  data: Json;
  fault: string | null;
}

const COLUMNS = `id, time_created, ${bytes('data')} AS data`;

function dataRows(sql: Sql, from: string, ...parameters: (string | number)[]): DataRow[] {
  return sql.all(`SELECT ${COLUMNS} FROM ${from}`, ...parameters).map((row) => {
    const [id, ms] = [String(row.id), time(row.time_created) ?? 0];
    try {
      if (!row.data) throw new BadRecord(`over the limit of ${MAX_VALUE_BYTES / 2 ** 20} MiB`);
      return { id, ms, data: parseObject(textOf(row.data) ?? ''), fault: null };
    } catch (error) {
      return { id, ms, data: object(null), fault: badRecordCause(error) };
    }
  });
}

export const messageById = (sql: Sql, id: string): DataRow | undefined =>
  dataRows(sql, 'message WHERE id = ?', id)[0];

export const partById = (sql: Sql, id: string): DataRow | undefined =>
  dataRows(sql, 'part WHERE id = ?', id)[0];

export const partsOf = (sql: Sql, message: string): DataRow[] =>
  dataRows(sql, 'part WHERE message_id = ? ORDER BY id', message);

/** A session's messages in order, from the one at position `from`. */
export const messagesOf = (sql: Sql, session: string, from: number, count: number): DataRow[] =>
  dataRows(
    sql,
    'message WHERE session_id = ? ORDER BY time_created, id LIMIT ? OFFSET ?',
    session,
    count,
    from,
  );

/** The user may type this many prompts ahead while a reply is under way. */
const MAX_QUEUED = 16;

/** The newest assistant's message that was made by `ms`, and how many of the user's lie after it. */
export function lastReplyBy(sql: Sql, session: string, ms: number, beforeId = '~') {
  const from = `message WHERE session_id = ? AND (time_created, id) < (?, ?)
    ORDER BY time_created DESC, id DESC LIMIT 1 OFFSET ?`;
  for (let between = 0; between <= MAX_QUEUED; between++) {
    const [message] = dataRows(sql, from, session, ms, beforeId, between);
    if (!message) break;
    if (message.data.role === 'assistant') return { message, between };
  }
  return null;
}

export interface SessionRow {
  id: string;
  parent: string | null;
  directory: string | null;
  title: string | null;
  release: string | null;
  createdMs: number;
}

/** Null for the title that a session has until it is named. */
export const nameIn = (title: string | null): string | null =>
  /^(New|Child) session - \d{4}-/.test(title ?? '') ? null : title;

export const SESSION_COLUMNS = `s.id, s.parent_id, s.time_created, ${bytes('s.directory')} AS directory, ${bytes('s.title')} AS title,
  ${bytes('s.version')} AS version`;

export const sessionRow = (row: Record<string, unknown>): SessionRow => ({
  id: String(row.id),
  parent: row.parent_id ? String(row.parent_id) : null,
  directory: textOf(row.directory),
  title: textOf(row.title),
  release: textOf(row.version),
  createdMs: time(row.time_created) ?? 0,
});

export const sessionById = (sql: Sql, id: string): SessionRow | undefined =>
  sql.all(`SELECT ${SESSION_COLUMNS} FROM session s WHERE id = ?`, id).map(sessionRow)[0];
