import { exactFolder } from '../../exact-folder.ts';
import { object, time } from '../../../formats/json.ts';
import { identifier, pathText, summary } from '../../../formats/text.ts';
import type { AgentMeta, Fact } from '../../../model/facts.ts';
import { hasTable, type Sql } from '../../../sqlite/sql.ts';
import { type Compaction, messageFacts } from '../message.ts';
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

/** A query holds back the client's checkpoints and our live rows, so a long session is read in pages. */
const PAGE_MESSAGES = 200;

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
  messages: [position: number, facts: Fact[]][];
  count: number;
  lastEvent: number;
}

function headerOf({ directory, title, createdMs }: SessionRow): Fact[] {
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
    { kind: 'turn', offset: 0, ms: createdMs, step: 'interrupted' },
    ...(text ? [{ kind: 'title', offset: 0, text, byUser: false } as const] : []),
  ];
}

/** For a summary, what asked for it. */
function compactionBefore(sql: Sql, { data }: DataRow): Compaction {
  if (data.role !== 'assistant' || data.summary !== true) return null;
  return partsOf(sql, String(data.parentID)).some((part) => part.data.auto === true) ? 'auto' : 'manual';
}

/** For a prompt that was typed while a reply was under way, how many messages back that reply is. Otherwise 0. */
function queuedBehind(sql: Sql, session: SessionRow, { id, ms, data }: DataRow): number {
  const reply = data.role === 'user' && lastReplyBy(sql, session.id, ms, id);
  if (!reply || reply.message.ms < session.createdMs) return 0;
  return (time(object(reply.message.data.time).completed) ?? Infinity) > ms ? reply.between + 1 : 0;
}

function changedMessages(sql: Sql, session: string, afterEvent: number): [number, DataRow][] {
  const named = `coalesce(data ->> '$.part.messageID', data ->> '$.info.id', data ->> '$.messageID')`;
  const query = `SELECT id, (SELECT count(*) FROM message WHERE session_id = ?1
      AND (time_created, id) < (m.time_created, m.id)) AS position
    FROM message m WHERE +session_id = ?1 AND id IN (SELECT iif(json_valid(data), ${named}, NULL)
      FROM event WHERE aggregate_id = ?1 AND seq > ?2)`;
  return sql
    .all<{ id: string; position: number }>(query, session, afterEvent)
    .map(({ id, position }) => [position, messageById(sql, id) as DataRow]);
}

/** Null if the session has been deleted. */
export function transcript(sql: Sql, { id, from, afterEvent, usageOnly }: PageRequest): Page | null {
  const session = sessionById(sql, id);
  if (!session) return null;
  const number = (query: string): number => Number(sql.all(query, id)[0]?.n ?? -1);
  const hasEvents = !usageOnly && hasTable(sql, 'event');
  const rows = new Map([
    ...(hasEvents && afterEvent !== undefined ? changedMessages(sql, id, afterEvent) : []),
    ...messagesOf(sql, id, from, PAGE_MESSAGES).map((row, index) => [from + index, row] as const),
  ]);
  const factsOf = (message: DataRow, position: number): Fact[] => {
    // A fork begins with copies of another session's messages, which keep their times.
    if (message.ms < session.createdMs) return [];
    const own = { message, position, directory: session.directory ?? '/', release: session.release };
    if (usageOnly) return messageFacts({ ...own, parts: [], compaction: null, queuedBehind: 0 });
    return messageFacts({
      ...own,
      parts: partsOf(sql, message.id),
      compaction: compactionBefore(sql, message),
      queuedBehind: queuedBehind(sql, session, message),
    });
  };
  return {
    header: headerOf(session),
    messages: [...rows].map(([position, message]) => [position, factsOf(message, position)]),
    count: number('SELECT count(*) AS n FROM message WHERE session_id = ?'),
    lastEvent: hasEvents ? number('SELECT max(seq) AS n FROM event WHERE aggregate_id = ?') : -1,
  };
}

export function agentMeta(sql: Sql, id: string): AgentMeta | null {
  const session = sessionById(sql, id);
  if (!session?.parent) return null;
  const reply = lastReplyBy(sql, session.parent, session.createdMs);
  const spawn = (reply ? partsOf(sql, reply.message.id) : []).find(
    ({ data }) => object(object(data.state).metadata).sessionId === id,
  );
  const [, description = session.title, type] = /^(.*) \(@(.+) subagent\)$/s.exec(session.title ?? '') ?? [];
  const hasAgent = sql.all(`SELECT 1 FROM pragma_table_info('session') WHERE name = 'agent'`).length > 0;
  const agent = hasAgent ? sql.all('SELECT agent FROM session WHERE id = ?', id)[0]?.agent : null;
  return {
    kind: 'agent_meta',
    type: identifier(agent ?? type),
    description: summary(nameIn(description)),
    toolUseId: identifier(spawn?.id),
    parentId: sessionById(sql, session.parent)?.parent ? identifier(session.parent) : null,
    background: false,
    phase: null,
    worktree: null,
    model: null,
    finished: lastReplyBy(sql, id, Number.MAX_SAFE_INTEGER)?.message.data.finish === 'stop',
  };
}
