import { crc32 } from 'node:zlib';
import { time } from '../../../formats/json.ts';
import { pathText } from '../../../formats/text.ts';
import { hasTable, type Sql } from '../../../sqlite/sql.ts';
import { nameIn, SESSION_COLUMNS, sessionRow } from './rows.ts';

/** A client that writes no events is followed by the sessions of its newest rows. */
const NEWEST_ROWS = 16;
const TITLE_CHARS = 50;
/** Ids become keys and parts of paths. */
const USABLE_ID = /^(?!__)[\w-]{1,200}$/;

export interface ListedSession {
  id: string;
  parent: string | null;
  directory: string | null;
  /** Its start, which is all that a terminal's title holds. Null until it has been named. */
  title: string | null;
  createdMs: number;
  modifiedMs: number;
  stamp: string;
}

/** The last event seen. Deleting a session frees its events' rowids, so the id tells whether it is still that one. */
export interface EventMark {
  rowid: number;
  id: string;
}

export interface Listing {
  /** Whether `sessions` has all, or only those that may have changed. */
  isWhole: boolean;
  sessions: ListedSession[];
  count: number;
  mark: EventMark;
  /** The tables in which a later OpenCode has put sessions. */
  newerTables: string[];
}

function newerTables(sql: Sql): string[] {
  // Some 1.x releases note only a change of agent or model there.
  const hasMessages =
    hasTable(sql, 'session_message') &&
    sql.all(`SELECT 1 FROM session_message WHERE type NOT LIKE '%-switched' LIMIT 1`).length > 0;
  return [
    ...(hasTable(sql, 'session_v2') ? ['session_v2'] : []),
    ...(hasMessages ? ['session_message'] : []),
  ];
}

/** `session.time_updated` misses what happens in a reply, so a stamp also has the newest messages, their parts and the last event. */
function listed(sql: Sql, hasEvents: boolean, where = '', ...parameters: string[]): ListedSession[] {
  const newest = 'FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 2';
  const query = `SELECT ${SESSION_COLUMNS}, s.time_updated,
    (SELECT count(*) FROM message WHERE session_id = s.id) AS messages,
    (SELECT max(time_updated) FROM (SELECT time_updated ${newest})) AS message_ms,
    (SELECT max(time_updated) || ':' || count(*) FROM part WHERE message_id IN (SELECT id ${newest})) AS parts,
    ${hasEvents ? '(SELECT max(seq) FROM event WHERE aggregate_id = s.id)' : '0'} AS seq
    FROM session s ${where}`;
  return sql.all(query, ...parameters).flatMap((row) => {
    const { id, parent, directory, title, createdMs } = sessionRow(row);
    const times = [row.time_updated, row.message_ms, parseInt(String(row.parts))].map((ms) => time(ms) ?? 0);
    const stamp = [row.seq, row.messages, row.parts, ...times, crc32(`${title}${directory}`)].join();
    const modifiedMs = Math.max(createdMs, ...times);
    const session = {
      id,
      parent,
      directory: pathText(directory),
      title: nameIn(title)?.slice(0, TITLE_CHARS) ?? null,
      createdMs,
      modifiedMs,
      stamp,
    };
    return USABLE_ID.test(id) ? session : [];
  });
}

function candidates(sql: Sql, hasEvents: boolean, since: EventMark, running: string[]): string[] {
  const ids = (query: string, ...parameters: number[]): string[] =>
    sql.all<{ id: string }>(query, ...parameters).map(({ id }) => id);
  const told = hasEvents
    ? ids('SELECT DISTINCT +aggregate_id AS id FROM event WHERE rowid > ?', since.rowid)
    : [];
  if (told.length > 0) return told;
  const newest = (column: string, table: string): string[] =>
    ids(`SELECT ${column} AS id FROM ${table} ORDER BY rowid DESC LIMIT ${NEWEST_ROWS}`);
  return [
    ...running,
    ...newest('id', 'session'),
    ...newest('session_id', 'message'),
    ...newest('session_id', 'part'),
  ];
}

export interface ListRequest {
  /** Null to list every session. */
  since: EventMark | null;
  /** The sessions that a client has open. */
  running: string[];
}

export function sessions(sql: Sql, { since, running }: ListRequest): Listing {
  const [hasSessions, hasEvents] = [
    hasTable(sql, 'session') && hasTable(sql, 'part'),
    hasTable(sql, 'event'),
  ];
  const [mark = { rowid: 0, id: '' }] = hasEvents
    ? sql.all<EventMark>('SELECT rowid, id FROM event ORDER BY rowid DESC LIMIT 1')
    : [];
  const common = { mark, newerTables: newerTables(sql) };
  // A client is making its tables, or has only newer ones.
  if (!hasSessions) return { ...common, isWhole: true, sessions: [], count: 0 };
  const continues =
    since &&
    (since.rowid === 0 ||
      (hasEvents && sql.all('SELECT id FROM event WHERE rowid = ?', since.rowid)[0]?.id === since.id));
  const found = continues
    ? listed(
        sql,
        hasEvents,
        'WHERE s.id IN (SELECT value FROM json_each(?))',
        JSON.stringify(candidates(sql, hasEvents, since, running)),
      )
    : listed(sql, hasEvents);
  found.sort((a, b) => b.modifiedMs - a.modifiedMs);
  const count = Number(sql.all('SELECT count(*) AS count FROM session')[0]?.count);
  return { ...common, isWhole: !continues, sessions: found, count };
}
