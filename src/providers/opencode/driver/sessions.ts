import { crc32 } from 'node:zlib';
import { time } from '../../../formats/json.ts';
import { pathText } from '../../../formats/text.ts';
import { nameIn, SESSION_COLUMNS, sessionRow } from './rows.ts';
import type { Db } from './tables.ts';

/** A client that writes no events is followed by the sessions of its newest rows. */
const NEWEST_ROWS = 16;
/** A row is committed within this time of the one that it is stamped with. */
const COMMIT_MS = 5000;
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
  /** OpenCode 2 wrote to it last. The next two are known only then. */
  isV2: boolean;
  /** A turn has begun and not ended, or has ended in a rejection. */
  isUnfinished: boolean;
  /** It was begun in a terminal, and none has shown it since its last turn ended. */
  isUnseen: boolean;
  stamp: string;
}

/** The last event seen. Deleting a session frees its events' rowids, so the id tells whether it is still that one. */
export interface EventMark {
  rowid: number;
  id: string;
  /** When it was the last. */
  ms: number;
}

export interface Listing {
  /** Whether `sessions` has all, or only those that may have changed. */
  isWhole: boolean;
  sessions: ListedSession[];
  count: number;
  mark: EventMark;
  unknownTables: string[];
}

/** `time_updated` misses what happens in a reply, so a stamp also has the newest messages, their parts and the last event. */
function listed(db: Db, where = '', ...parameters: string[]): ListedSession[] {
  const { has, hasV1, hasV2, sessions } = db;
  const newestIn = (table: string): string =>
    `FROM ${table} WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 2`;
  const marksOf = (table: string): string =>
    `(SELECT count(*) FROM ${table} WHERE session_id = s.id) AS ${table}_count,
    (SELECT max(time_updated) FROM (SELECT time_updated ${newestIn(table)})) AS ${table}_ms`;
  const marks = [
    hasV1 && marksOf('message'),
    hasV1 &&
      `(SELECT max(time_updated) || ':' || count(*) FROM part WHERE message_id IN (SELECT id ${newestIn('message')})) AS parts`,
    has('event') && '(SELECT max(seq) FROM event WHERE aggregate_id = s.id) AS seq',
    hasV2 && marksOf('session_message'),
    hasV2 && has('event_sequence') && '(SELECT seq FROM event_sequence WHERE aggregate_id = s.id) AS v2_seq',
  ];
  const query = `SELECT ${SESSION_COLUMNS}, s.time_updated, s.agent, s.time_suspended, s.time_idle, s.time_viewed,
    ${marks.filter(Boolean).join()} FROM ${sessions} s ${where}`;
  return db.all(query, ...parameters).flatMap((row): ListedSession | [] => {
    const { id, parent, directory, title, createdMs, isV2 } = sessionRow(row);
    if (!USABLE_ID.test(id)) return [];
    const times = [row.time_updated, row.message_ms, parseInt(String(row.parts))].map((ms) => time(ms) ?? 0);
    const v2Ms = time(row.session_message_ms) ?? 0;
    const turnTimes = [row.time_suspended, row.time_idle, row.time_viewed];
    const ofV2 = isV2 ? [row.v2_seq, row.session_message_count, v2Ms, ...turnTimes] : [];
    return {
      id,
      parent,
      directory: pathText(directory),
      title: nameIn(title)?.slice(0, TITLE_CHARS) ?? null,
      createdMs,
      modifiedMs: Math.max(createdMs, v2Ms, ...times),
      isV2: isV2 && v2Ms >= (time(row.message_ms) ?? 0),
      isUnfinished: row.time_suspended !== null,
      // `opencode run` sets no agent.
      isUnseen: row.agent !== null && (time(row.time_viewed) ?? 0) < (time(row.time_idle) ?? 0),
      stamp: [row.seq, row.message_count, row.parts, ...times, crc32(`${title}${directory}`), ...ofV2].join(),
    };
  });
}

function candidates(db: Db, since: EventMark, running: string[]): string[] {
  const { has, hasV1, hasV2 } = db;
  const ids = (query: string, ...parameters: number[]): string[] =>
    db.all<{ id: string }>(query, ...parameters).map(({ id }) => id);
  const newest = (column: string, table: string): string[] =>
    ids(`SELECT ${column} AS id FROM ${table} ORDER BY rowid DESC LIMIT ${NEWEST_ROWS}`);
  const told = has('event')
    ? ids('SELECT DISTINCT +aggregate_id AS id FROM event WHERE rowid > ?', since.rowid)
    : [];
  const ofV1 = (): string[] =>
    told.length > 0
      ? told
      : [
          ...running,
          ...newest('id', 'session'),
          ...newest('session_id', 'message'),
          ...newest('session_id', 'part'),
        ];
  // OpenCode 2 writes no events.
  const ofV2 = (): string[] => [
    ...running,
    ...newest('session_id', 'session_message'),
    ...ids(
      'SELECT id FROM session_v2 WHERE time_suspended IS NOT NULL OR time_updated >= ?1 OR time_idle >= ?1',
      since.ms - COMMIT_MS,
    ),
  ];
  return [...(hasV1 ? ofV1() : []), ...(hasV2 ? ofV2() : [])];
}

export interface ListRequest {
  /** Null to list every session. */
  since: EventMark | null;
  /** The sessions that a client has open. */
  running: string[];
}

export function sessions(db: Db, { since, running }: ListRequest): Listing {
  const hasEvents = db.has('event');
  const [last = { rowid: 0, id: '' }] = hasEvents
    ? db.all<Omit<EventMark, 'ms'>>('SELECT rowid, id FROM event ORDER BY rowid DESC LIMIT 1')
    : [];
  const common = { mark: { ...last, ms: Date.now() }, unknownTables: db.unknown };
  // A client is making its tables, or has only newer ones.
  if (!db.hasV1 && !db.hasV2) return { ...common, isWhole: true, sessions: [], count: 0 };
  const continues =
    since &&
    (since.rowid === 0 ||
      (hasEvents && db.all('SELECT id FROM event WHERE rowid = ?', since.rowid)[0]?.id === since.id));
  const found = continues
    ? listed(
        db,
        'WHERE s.id IN (SELECT value FROM json_each(?))',
        JSON.stringify(candidates(db, since, running)),
      )
    : listed(db);
  found.sort((a, b) => b.modifiedMs - a.modifiedMs);
  const count = Number(db.all(`SELECT count(*) AS count FROM ${db.sessions}`)[0]?.count);
  return { ...common, isWhole: !continues, sessions: found, count };
}
