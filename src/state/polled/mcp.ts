import { groupBy, mapValues } from '../../model/collections.ts';
import type { McpServer } from '../../model/schema/polled.ts';
import type { McpSighting } from '../../model/schema/session.ts';
import type { JoinedSession } from './joined-session.ts';
import type { PollerEvents } from './poller-events.ts';
import type { ServerReading } from '../../model/readings.ts';
import { highest, isWithin } from './records.ts';
import { outcomeOf, type ServiceHealth, healthAfter, UNKNOWN } from './service-health.ts';

/** Connectors and plugins' servers are the same in every project. */
const SHARED_NAME = /^(?:claude_ai|plugin)_/;

/** A server's name as it is spelled in the names of its tools. */
const toolPrefix = (name: string): string => name.replace(/[^\w-]/g, '_');

/** A server that a session started went with it. Of any other, nothing is known since. */
const GONE = { status: 'unknown', detail: 'its session has ended' } as const;

type Server = ServerReading & { health: ServiceHealth };

/** Of servers with one name, a session uses that of the nearest project, and there the local one before the shared. */
const precedence = ([, { project, scope }]: [string, Server]): string =>
  `${project === null ? 0 : 1}${project ?? ''}\0${Number(scope === 'local')}`;

function unconfigured(name: string, project: string | null): Server {
  const place = { name, project, scope: 'session', transport: 'unknown', url: null };
  return { ...place, unprobed: 'not configured here', disabled: false, probe: null, health: UNKNOWN };
}

function serverView(server: Server, sightings: McpSighting[]): McpServer {
  const { name, project, url, scope, transport, unprobed, disabled } = server;
  const last = disabled
    ? undefined
    : highest(
        sightings,
        ({ at, status, detail }) => `${Number(detail !== GONE.detail)}${at}${status}${detail}`,
      );
  const seen = last
    ? { status: last.status, since: last.at, detail: last.detail }
    : { ...UNKNOWN, detail: unprobed };
  const calls = sightings.flatMap(({ last_call }) => last_call ?? []);
  const last_call = highest(calls, ({ ts, tool }) => ts + tool) ?? null;
  return { name, project, url, ...(unprobed === null ? server.health : seen), scope, transport, last_call };
}

/** The configured servers with their probes, joined with what transcripts say of them and of others. */
export class McpServers {
  private configured: Record<string, Server> | null = null;
  /** The newest sighting of each server so far, which outlives its session. */
  private readonly newest = new Map<string, ServiceHealth>();

  constructor(private readonly events: PollerEvents) {}

  publish(readings: Record<string, ServerReading>, ms: number): void {
    this.configured = mapValues(readings, (reading, key) => {
      const known = this.configured?.[key];
      const before = known?.url === reading.url && reading.unprobed === null ? known.health : UNKNOWN;
      const server = { ...reading, health: healthAfter(before, reading.probe, ms) };
      if (before.status !== 'unknown' && before.status !== server.health.status)
        this.emit(serverView(server, []), ms);
      return server;
    });
  }

  join(sessions: JoinedSession[]): Record<string, McpServer> {
    // Until the config is in, every server that a transcript names would look unconfigured.
    if (!this.configured) return {};
    const servers = { ...this.configured };
    const byName = groupBy(Object.entries(servers), ([, { name }]) => toolPrefix(name));
    const sightings: Record<string, McpSighting[]> = {};
    for (const { project, mcp, isActive } of sessions) {
      for (const [name, sighting] of Object.entries(mcp)) {
        const usable = byName
          .get(toolPrefix(name))
          ?.filter(([, other]) => other.project === null || isWithin(project, other.project));
        let key = highest(usable ?? [], precedence)?.[0];
        if (key === undefined) {
          const owner = SHARED_NAME.test(name) ? null : project;
          key = owner === null ? `session:${name}` : `session:${owner}:${name}`;
          servers[key] ??= unconfigured(name, owner);
        }
        (sightings[key] ??= []).push(
          isActive || sighting.status !== 'up' ? sighting : { ...sighting, ...GONE },
        );
      }
    }
    const after = mapValues(servers, (server, key) => {
      const view = serverView(server, sightings[key] ?? []);
      if (server.unprobed !== null) this.emitSighting(key, view);
      return view;
    });
    for (const key of this.newest.keys()) if (!(key in after)) this.newest.delete(key);
    return after;
  }

  /** A newer sighting with another status makes an event, unless it is a first sighting of a working server. */
  private emitSighting(key: string, server: McpServer): void {
    const { status, since } = this.newest.get(key) ?? UNKNOWN;
    if (server.status === 'unknown' || !server.since || server.since <= (since ?? '')) return;
    this.newest.set(key, server);
    const ms = Date.parse(server.since);
    const expected = server.status === status || (status === 'unknown' && server.status === 'up');
    if (!expected && ms >= this.events.startedMs) this.emit(server, ms);
  }

  private emit({ name, project, url, transport, status, detail }: McpServer, ms: number): void {
    this.events.add(ms, {
      type: 'mcp_server',
      source: 'mcp',
      project,
      outcome: outcomeOf(status),
      payload: { server: name, url, transport, status, status_changed: true, detail },
    });
  }
}
