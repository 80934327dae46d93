import { exactFolder } from '../../exact-folder.ts';
import { object, time } from '../../../formats/json.ts';
import { identifier, pathText, summary } from '../../../formats/text.ts';
import type { AgentMeta, Fact } from '../../../model/facts.ts';
import type { Said } from '../../said.ts';
import { type Counts, countsOf } from '../counters.ts';
import { type Compaction, type Message, messageFacts, messageSaid } from '../message.ts';
import {
  type DataRow,
  lastReplyBy,
  messageById,
  messagesOf,
  nameIn,
  partsOf,
  sessionById,
  type SessionRow,
} from './rows.ts';
import type { Db } from './tables.ts';
import { undoOf } from './undo.ts';

/** A query holds back the client's checkpoints and our live rows, so a long session is read in pages. */
const PAGE_MESSAGES = 200;
const SAID_MESSAGES = 64;

export interface PageRequest {
  id: string;
  /** The position of the first message to read. */
  from: number;
  /** Also read the earlier messages that events after this one tell of. */
  afterEvent?: number;
  /** Leave the parts out, and with them all but places, requests and titles. */
  usageOnly?: boolean;
}

export interface Page {
  /** The facts of the session's own row. */
  header: Fact[];
  /** `counted` is the message's share of the `counters`. */
  messages: [position: number, facts: Fact[], counted: Counts | null][];
  /** What OpenCode 2 has added up for the session. */
  counters: Counts | null;
  createdMs: number;
  count: number;
  lastEvent: number;
}

export function headerOf({ directory, title, createdMs }: SessionRow): Fact[] {
  const text = summary(nameIn(title));
  return [
    {
      kind: 'record',
      offset: 0,
      ms: createdMs,
      cwd: pathText(directory),
      exactCwd: exactFolder(directory),
      branch: null,
      isListed: true,
    },
    // A fork is at rest until it has a prompt of its own.
    { kind: 'turn', offset: 0, ms: createdMs, step: 'woken' },
    { kind: 'turn', offset: 0, ms: createdMs, step: 'paused', nextWithinMs: 0 },
    ...(text ? [{ kind: 'title', offset: 0, text, byUser: false } as const] : []),
  ];
}

/** For a summary, what asked for it. */
function compactionBefore(db: Db, { data, isV2 }: DataRow): Compaction {
  if (data.role !== 'assistant' || data.summary !== true) return null;
  if (isV2) return data.reason === 'auto' ? 'auto' : 'manual';
  const asked = messageById(db, String(data.parentID));
  return asked && partsOf(db, asked).some((part) => part.data.auto === true) ? 'auto' : 'manual';
}

/** For a prompt that was typed while a reply was under way, how many messages back that reply is. Otherwise 0. */
function queuedBehind(db: Db, session: SessionRow, { id, ms, data, isV2 }: DataRow): number {
  const reply = data.role === 'user' && !isV2 && lastReplyBy(db, session.id, ms, id);
  if (!reply || reply.message.ms < session.createdMs) return 0;
  return (time(object(reply.message.data.time).completed) ?? Infinity) > ms ? reply.between + 1 : 0;
}

/** A turn may fail before any request is made. Otherwise its last reply has the error already. */
function withoutRepeatedError(db: Db, session: string, message: DataRow): DataRow {
  if (message.data.role !== 'idle' || !message.data.error) return message;
  const reply = lastReplyBy(db, session, message.ms, message.id);
  const isRepeated = reply?.between === 0 && reply.message.data.error;
  return isRepeated ? { ...message, data: { role: 'idle' } } : message;
}

function countersOf(db: Db, { id, isV2 }: SessionRow): Counts | null {
  const query = `SELECT cost, tokens_input AS input, tokens_output AS output, tokens_reasoning AS reasoning,
    tokens_cache_read AS read, tokens_cache_write AS write FROM session_v2 WHERE id = ?`;
  const [row] = isV2 ? db.all(query, id) : [];
  return row ? countsOf({ cost: row.cost, tokens: { ...row, cache: row } }) : null;
}

function changedMessages(db: Db, session: string, afterEvent: number): [number, DataRow][] {
  const named = `coalesce(data ->> '$.part.messageID', data ->> '$.info.id', data ->> '$.messageID')`;
  const query = `SELECT id, (SELECT count(*) FROM ${db.messages} WHERE session_id = ?1
      AND (time_created, id) < (m.time_created, m.id)) AS position
    FROM message m WHERE +session_id = ?1 AND id IN (SELECT iif(json_valid(data), ${named}, NULL)
      FROM event WHERE aggregate_id = ?1 AND seq > ?2)`;
  return db
    .all<{ id: string; position: number }>(query, session, afterEvent)
    .map(({ id, position }) => [position, messageById(db, id) as DataRow]);
}

export const withoutParts = (
  { directory, release }: SessionRow,
  message: DataRow,
  position: number,
): Message => ({
  message,
  position,
  directory: directory ?? '/',
  release,
  parts: [],
  compaction: null,
  queuedBehind: 0,
});

export const withParts = (db: Db, session: SessionRow, bare: Message): Message => ({
  ...bare,
  message: withoutRepeatedError(db, session.id, bare.message),
  parts: partsOf(db, bare.message),
  compaction: compactionBefore(db, bare.message),
  queuedBehind: queuedBehind(db, session, bare.message),
});

export const messageCount = (db: Db, id: string): number =>
  Number(db.all(`SELECT count(*) AS n FROM ${db.messages} WHERE session_id = ?`, id)[0]?.n ?? 0);

/** What each of a page of messages says. There are none past the last. */
export function said(db: Db, { id, from }: Pick<PageRequest, 'id' | 'from'>): Said[][] {
  const session = sessionById(db, id);
  if (!session) return [];
  const page = messagesOf(db, id, from, SAID_MESSAGES).map((message, index) =>
    message.ms < session.createdMs
      ? []
      : messageSaid(withParts(db, session, withoutParts(session, message, from + index))),
  );
  const count = messageCount(db, id);
  if (from + page.length === count)
    page.at(-1)?.push(...undoOf(db, session, count).map((fact) => ({ fact })));
  return page;
}

/** Null if the session has been deleted. */
export function transcript(db: Db, { id, from, afterEvent, usageOnly }: PageRequest): Page | null {
  const session = sessionById(db, id);
  if (!session) return null;
  const number = (query: string): number => Number(db.all(query, id)[0]?.n ?? -1);
  const { has, hasV1, migratedMs } = db;
  const hasEvents = !usageOnly && hasV1 && has('event');
  const rows = new Map([
    ...(hasEvents && afterEvent !== undefined ? changedMessages(db, id, afterEvent) : []),
    ...messagesOf(db, id, from, PAGE_MESSAGES).map((row, index) => [from + index, row] as const),
  ]);
  const factsOf = (message: DataRow, position: number): Fact[] => {
    // A fork begins with copies of another session's messages, which keep their times.
    if (message.ms < session.createdMs) return [];
    const bare = withoutParts(session, message, position);
    return messageFacts(usageOnly ? bare : withParts(db, session, bare));
  };
  // The counters of a session from 1.x start at the sum of all that it had then, even a fork's copies.
  const isCounted = ({ ms, isV2 }: DataRow): boolean => (isV2 ? ms >= session.createdMs : ms < migratedMs);
  const count = messageCount(db, id);
  return {
    counters: countersOf(db, session),
    createdMs: session.createdMs,
    header: [...headerOf(session), ...(usageOnly ? [] : undoOf(db, session, count))],
    messages: [...rows].map(([position, message]) => [
      position,
      factsOf(message, position),
      session.isV2 && isCounted(message) ? countsOf(message.data) : null,
    ]),
    count,
    lastEvent: hasEvents ? number('SELECT max(seq) AS n FROM event WHERE aggregate_id = ?') : -1,
  };
}

/** Of several sessions, each one's only page. Null for one that has more. */
export const usagePages = (db: Db, ids: string[]): (Page | null)[] =>
  ids.map((id) =>
    messageCount(db, id) > PAGE_MESSAGES ? null : transcript(db, { id, from: 0, usageOnly: true }),
  );

export function agentMeta(db: Db, id: string): AgentMeta | null {
  const session = sessionById(db, id);
  if (!session?.parent) return null;
  const reply = lastReplyBy(db, session.parent, session.createdMs);
  const calls = reply ? partsOf(db, reply.message) : [];
  // OpenCode 2 names the subagent in its call only when that ends. Until then its title is the call's description.
  const [described, another] = calls.filter(
    ({ data }) => object(object(data.state).input).description === session.title,
  );
  const spawn =
    calls.find(({ data }) => object(object(data.state).metadata).sessionId === id) ??
    (another ? undefined : described);
  const table = session.isV2 ? 'session_v2' : 'session';
  const [, description = session.title, type] = /^(.*) \(@(.+) subagent\)$/s.exec(session.title ?? '') ?? [];
  const hasAgent = db.all(`SELECT 1 FROM pragma_table_info('${table}') WHERE name = 'agent'`).length > 0;
  const agent = hasAgent ? db.all(`SELECT agent FROM ${table} WHERE id = ?`, id)[0]?.agent : null;
  return {
    kind: 'agent_meta',
    type: identifier(agent ?? type),
    description: summary(nameIn(description)),
    toolUseId: identifier(spawn?.id),
    parentId: sessionById(db, session.parent)?.parent ? identifier(session.parent) : null,
    background: false,
    phase: null,
    worktree: null,
    model: null,
    finished: lastReplyBy(db, id, Number.MAX_SAFE_INTEGER)?.message.data.finish === 'stop',
  };
}
