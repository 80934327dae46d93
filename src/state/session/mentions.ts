import { isoTime } from '../../model/events.ts';
import type { CallFact, McpFact, ResultFact } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { McpSighting, Session } from '../../model/schema/session.ts';

const MAX_TERMINALS = 32;
const LOST_CONNECTION = /not connected|connection (?:closed|refused|lost)/i;

type ServerStatus = Pick<McpSighting, 'status' | 'detail'> & { ms: number };
type McpCall = { ms: number; tool: string };

function keepNewest<T extends { ms: number }>(map: Map<string, T>, key: string, value: T): void {
  const known = map.get(key);
  if (!known || (value.ms - known.ms || compareText(JSON.stringify(value), JSON.stringify(known))) > 0)
    map.set(key, value);
}

/** What one transcript says about things that other sources watch: terminals and MCP servers. The newest mention of each is kept. */
export class Mentions {
  readonly servers = new Map<string, ServerStatus>();
  readonly serverCalls = new Map<string, McpCall>();
  private readonly terminals = new Map<string, { ms: number }>();

  noteServers({ servers, ms }: McpFact): void {
    for (const { name, status, detail } of servers) keepNewest(this.servers, name, { ms, status, detail });
  }

  noteCall({ mcp, ms, terminals }: CallFact, result: ResultFact | null): void {
    if (!terminals && !mcp) return;
    const created = terminals?.creates ? (result?.detail?.terminals ?? []) : [];
    for (const id of [...(terminals?.ids ?? []), ...created]) keepNewest(this.terminals, id, { ms });
    if (!mcp) return;
    const { server, tool } = mcp;
    keepNewest(this.serverCalls, server, { ms, tool });
    // A tool's own error is still an answer.
    if (result?.outcome !== 'ok' && result?.outcome !== 'error') return;
    const lost = LOST_CONNECTION.test(result.message ?? '');
    keepNewest(this.servers, server, {
      ms: result.ms,
      status: lost ? 'down' : 'up',
      detail: lost ? result.message : null,
    });
  }

  terminalsView(): Session['terminals'] {
    const newest = [...this.terminals].sort(
      ([a, first], [b, second]) => second.ms - first.ms || compareText(a, b),
    );
    return Object.fromEntries(newest.slice(0, MAX_TERMINALS).map(([id, { ms }]) => [id, isoTime(ms)]));
  }
}

export function mcpView(all: Mentions[]): Session['mcp'] {
  const servers = new Map<string, ServerStatus>();
  const calls = new Map<string, McpCall>();
  for (const mentions of all) {
    for (const [name, status] of mentions.servers) keepNewest(servers, name, status);
    for (const [name, call] of mentions.serverCalls) keepNewest(calls, name, call);
  }
  for (const [name, { ms }] of calls)
    if (!servers.has(name)) servers.set(name, { ms, status: 'unknown', detail: null });
  return Object.fromEntries(
    [...servers].map(([name, { ms, status, detail }]) => {
      const call = calls.get(name);
      const last_call = call ? { ts: isoTime(call.ms), tool: call.tool } : null;
      return [name, { status, at: isoTime(ms), detail, last_call }];
    }),
  );
}
