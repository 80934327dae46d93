import { type Finding, Findings } from '../../../search/findings.ts';
import { TranscriptReader } from '../../../search/reader.ts';
import { Sieve, type Sought } from '../../../search/sieve.ts';
import { bytes } from '../../../sqlite/sql.ts';
import { messageSaid } from '../message.ts';
import { messageById, sessionById, type SessionRow } from './rows.ts';
import type { Db } from './tables.ts';
import { headerOf, withoutParts, withParts } from './transcript.ts';

const ROWS_AT_ONCE = 128;

/** Each row of a session that may hold a text or a call, as the id of its message and its JSON. */
function* rowsOf(db: Db, { id }: SessionRow): Generator<[message: string, data: Buffer]> {
  const tables = [
    db.hasV1 && ['part', 'message_id'],
    db.hasV2 && ['session_message', 'id'],
    db.has('session_part') && ['session_part', 'message_id'],
  ].filter((table) => table !== false);
  for (const [table, message] of tables) {
    const query = `SELECT rowid AS at, ${message} AS message, ${bytes('data')} AS data FROM ${table} WHERE rowid IN
      (SELECT rowid FROM ${table} WHERE session_id = ? AND rowid > ? ORDER BY rowid LIMIT ${ROWS_AT_ONCE}) ORDER BY rowid`;
    for (let after: number | undefined = 0; after !== undefined;) {
      const rows: { at: number; message: string; data: ArrayBuffer | null }[] = db.all(query, id, after);
      for (const row of rows) if (row.data) yield [row.message, Buffer.from(row.data)];
      after = rows[ROWS_AT_ONCE - 1]?.at;
    }
  }
}

function searchSession(
  db: Db,
  session: SessionRow,
  findings: Findings,
  sieve: Sieve,
  isSubagent: boolean,
): void {
  const reader = new TranscriptReader(findings, isSubagent);
  reader.take(headerOf(session).map((fact) => ({ fact })));
  const read = new Set<string>();
  for (const [id, data] of reader.isDone ? [] : rowsOf(db, session)) {
    if (read.has(id) || !sieve.passes(findings, data)) continue;
    read.add(id);
    const message = messageById(db, id);
    // A fork begins with copies of another session's messages, which keep their times.
    if (!message || message.ms < session.createdMs) continue;
    reader.take(messageSaid(withParts(db, session, withoutParts(session, message, 0))));
    if (reader.isDone) break;
  }
  reader.end();
}

export interface SearchRequest {
  sessions: { id: string; isSubagent: boolean }[];
  sought: Sought;
}

/** What each session has. Only the messages whose bytes may hold a term are parsed, and no row leaves this process. */
export function search(db: Db, { sessions, sought }: SearchRequest): Finding[][] {
  const sieve = new Sieve(sought);
  return sessions.map(({ id, isSubagent }) => {
    const findings = new Findings(sought.terms);
    const session = sessionById(db, id);
    if (session) searchSession(db, session, findings, sieve, isSubagent);
    return findings.list;
  });
}
