import {
  BadRecord,
  badRecordCause,
  type Json,
  list,
  object,
  parseObject,
  time,
} from '../../../formats/json.ts';
import { bytes, MAX_VALUE_BYTES, textOf } from '../../../sqlite/sql.ts';
import { messageOfV2, partOfV2 } from './v2.ts';
import type { Db } from './tables.ts';

/** A message or a part, in the form of 1.x. One that cannot be parsed has a `fault`, and empty data. */
export interface DataRow {
  id: string;
  ms: number;
  data: Json;
  fault: string | null;
  isV2?: boolean;
}

const COLUMNS = `id, time_created, ${bytes('data')} AS data`;

function dataRow(row: Record<string, unknown>): DataRow {
  const id = String(row.id);
  const ms = time(row.time_created) ?? 0;
  try {
    if (!row.data) throw new BadRecord(`over the limit of ${MAX_VALUE_BYTES / 2 ** 20} MiB`);
    return { id, ms, data: parseObject(textOf(row.data) ?? ''), fault: null };
  } catch (error) {
    return { id, ms, data: object(null), fault: badRecordCause(error) };
  }
}

/** The rows are chosen before any `data` is fetched, which a sort or an offset would otherwise carry along. */
function messageRows(db: Db, where: string, ...parameters: (string | number)[]): DataRow[] {
  const chosen = db.all<{ id: string; type: string | null }>(
    `SELECT id, time_created, type FROM ${db.messages} m WHERE ${where}`,
    ...parameters,
  );
  const fetch = (table: string, some: typeof chosen): Record<string, unknown>[] => {
    const query = `SELECT ${COLUMNS}, time_updated FROM ${table} WHERE id IN (SELECT value FROM json_each(?))`;
    return some.length > 0 ? db.all(query, JSON.stringify(some.map(({ id }) => id))) : [];
  };
  const ofV1 = chosen.filter(({ type }) => !type);
  const ofV2 = chosen.filter(({ type }) => type);
  const rows = new Map(
    [...fetch('message', ofV1), ...fetch('session_message', ofV2)].map((row) => [row.id, row]),
  );
  return chosen.map(({ id, type }) => {
    const row = rows.get(id) ?? { id };
    const message = dataRow(row);
    if (!type || message.fault) return message;
    return { ...message, data: messageOfV2(type, message.data, time(row.time_updated)), isV2: true };
  });
}

export const messageById = (db: Db, id: string): DataRow | undefined => messageRows(db, 'id = ?', id)[0];

/** A part of OpenCode 2 has no id, so it gets its message's and its position. */
export function partsOf(db: Db, { id, ms, data, isV2, fault }: DataRow): DataRow[] {
  const { has, hasV1 } = db;
  if (!isV2 && fault && !hasV1) return [];
  if (!isV2) return db.all(`SELECT ${COLUMNS} FROM part WHERE message_id = ? ORDER BY id`, id).map(dataRow);
  const query = `SELECT ordinal AS ${COLUMNS} FROM session_part WHERE message_id = ? ORDER BY ordinal`;
  const apart = has('session_part') ? db.all(query, id).map(dataRow) : [];
  const parts =
    apart.length > 0 ? apart : list(data.content).map((item) => ({ ms, data: object(item), fault }));
  return parts.map((part, at) => ({ ...part, id: `${id}.${at}`, data: partOfV2(part.data) }));
}

export function partById(db: Db, id: string): DataRow | undefined {
  const [, messageId, at] = /^(.+)\.(\d+)$/.exec(id) ?? [];
  if (!messageId) return db.all(`SELECT ${COLUMNS} FROM part WHERE id = ?`, id).map(dataRow)[0];
  const message = messageById(db, messageId);
  return message && partsOf(db, message)[Number(at)];
}

/** A session's messages in order, from the one at position `from`. */
export const messagesOf = (db: Db, session: string, from: number, count: number): DataRow[] =>
  messageRows(db, 'session_id = ? ORDER BY time_created, id LIMIT ? OFFSET ?', session, count, from);

const ROLE = `(SELECT iif(json_valid(data), data ->> '$.role', NULL) FROM message WHERE id = m.id)`;

export const promptsOf = (db: Db, session: string, sinceMs: number): DataRow[] =>
  messageRows(
    db,
    `session_id = ? AND time_created >= ?
      AND coalesce(type, ${db.hasV1 ? ROLE : 'NULL'}) = 'user' ORDER BY time_created, id`,
    session,
    sinceMs,
  );

/** The user may type this many prompts ahead while a reply is under way. */
const MAX_QUEUED = 16;

/** The newest assistant's message that was made by `ms`, and how many of the user's lie after it. */
export function lastReplyBy(db: Db, session: string, ms: number, beforeId = '~') {
  const where = `session_id = ? AND (time_created, id) < (?, ?)
    ORDER BY time_created DESC, id DESC LIMIT 1 OFFSET ?`;
  for (let between = 0; between <= MAX_QUEUED; between++) {
    const [message] = messageRows(db, where, session, ms, beforeId, between);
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
  isV2: boolean;
}

/** Null for the title that a session has until it is named. */
export const nameIn = (title: string | null): string | null =>
  /^(New|Child) session - \d{4}-/.test(title ?? '') ? null : title;

export const SESSION_COLUMNS = `s.id, s.is_v2, s.parent_id, s.time_created, ${bytes('s.directory')} AS directory, ${bytes('s.title')} AS title,
  ${bytes('s.version')} AS version`;

export const sessionRow = (row: Record<string, unknown>): SessionRow => ({
  id: String(row.id),
  parent: row.parent_id ? String(row.parent_id) : null,
  directory: textOf(row.directory),
  title: textOf(row.title),
  release: textOf(row.version),
  createdMs: time(row.time_created) ?? 0,
  isV2: row.is_v2 === 1,
});

export const sessionById = (db: Db, id: string): SessionRow | undefined =>
  db.all(`SELECT ${SESSION_COLUMNS} FROM ${db.sessions} s WHERE id = ?`, id).map(sessionRow)[0];
