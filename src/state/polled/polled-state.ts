import { shownPid } from '../../model/counts.ts';
import { sameJson } from '../../model/patch.ts';
import type { Readings } from '../../model/readings.ts';
import type { Polled } from '../../model/schema/harness.ts';
import type { Session } from '../../model/schema/session.ts';
import { catalogView } from './catalog.ts';
import { CogneeStores } from './cognee.ts';
import { graphsAfter } from './graphs.ts';
import { joinedOf, type JoinedSession } from './joined-session.ts';
import { McpServers } from './mcp.ts';
import { PollerEvents } from './poller-events.ts';
import { panesView, terminalsView } from './terminals.ts';
import { Worktrees } from './worktrees.ts';

/** Holds the values that pollers send, joins them with the sessions and turns their changes into events. */
export class PolledState {
  readonly events = new PollerEvents();
  private readonly worktrees = new Worktrees(this.events);
  private readonly servers = new McpServers(this.events);
  private readonly stores = new CogneeStores(this.events);
  private readonly sessions = new Map<string, JoinedSession>();
  private readonly latest: Readings = {};
  private graphs: Polled['graphify'] = {};
  /** Null once either side has changed. */
  private joined: Polled | null = null;

  publish(readings: Readings, nowMs: number): void {
    this.events.startedMs = Math.min(this.events.startedMs, nowMs);
    if (readings.repositories) this.worktrees.publish(readings.repositories, nowMs);
    if (readings.servers) this.servers.publish(readings.servers, nowMs);
    if (readings.stores) this.stores.publish(readings.stores, nowMs);
    if (readings.graphs) this.graphs = graphsAfter(this.graphs, readings.graphs, this.events, nowMs);
    Object.assign(this.latest, readings);
    this.joined = null;
  }

  /** Runs for every delta. While nothing has changed it is the same object, which patches skip. */
  view(): Polled {
    if (this.joined) return this.joined;
    const sessions = [...this.sessions.values()];
    return (this.joined = {
      worktrees: this.worktrees.join(sessions),
      mcp_servers: this.servers.join(sessions),
      cognee: this.stores.value,
      graphify: this.graphs,
      catalog: catalogView(this.latest, sessions),
      terminals: terminalsView(this.latest.terminals ?? {}, sessions),
      panes: panesView(this.latest.panes ?? {}, sessions),
    });
  }

  paneOf(session: Session): Session['pane'] {
    const pane = this.latest.panes?.[shownPid(session) ?? ''];
    return pane ? { id: pane.id, socket: pane.home, name: pane.name ?? pane.id } : null;
  }

  sessionChanged(id: string, session: Session | undefined): void {
    const joined = session && joinedOf(id, session);
    if (sameJson(this.sessions.get(id), joined)) return;
    if (joined) this.sessions.set(id, joined);
    else this.sessions.delete(id);
    this.joined = null;
  }
}
