import type { Event, EventRing } from '../schema/event.ts';
import type { Polled } from '../schema/harness.ts';
import type { Session } from '../schema/session.ts';
import { CatalogState } from './catalog.ts';
import { CogneeStores } from './cognee.ts';
import { DrivenTerminals } from './drivers.ts';
import { Graphs } from './graphs.ts';
import { McpServers } from './mcp.ts';
import { News } from './news.ts';
import type { Readings } from './readings.ts';
import { Worktrees } from './worktrees.ts';

/** Holds the values that pollers send, joins them with the sessions and tells their changes as events. */
export class PolledState {
  private readonly news = new News();
  private readonly worktrees = new Worktrees(this.news);
  private readonly servers = new McpServers(this.news);
  private readonly stores = new CogneeStores(this.news);
  private readonly graphs = new Graphs(this.news);
  private readonly catalog = new CatalogState();
  private readonly terminals = new DrivenTerminals();
  private readonly joins = [this.worktrees, this.servers, this.catalog, this.terminals];
  private readonly joined = new Map<string, Session>();

  get events(): EventRing {
    return this.news.ring;
  }

  publish(readings: Readings, nowMs: number): void {
    this.news.startedMs = Math.min(this.news.startedMs, nowMs);
    if (readings.repositories) this.worktrees.publish(readings.repositories, nowMs);
    if (readings.servers) this.servers.publish(readings.servers, nowMs);
    if (readings.stores) this.stores.publish(readings.stores, nowMs);
    if (readings.graphs) this.graphs.publish(readings.graphs, nowMs);
    if (readings.definitions || readings.skillUsage !== undefined) this.catalog.publish(readings);
    if (readings.terminals) this.terminals.publish(readings.terminals);
  }

  /** Runs for every delta. What has not changed must keep its identity, as that is how patches skip it. */
  view(sessions: ReadonlyMap<string, Session>): Polled {
    for (const [id, session] of sessions) if (this.joined.get(id) !== session) this.join(id, session);
    if (this.joined.size > sessions.size) {
      for (const id of this.joined.keys()) if (!sessions.has(id)) this.join(id, undefined);
    }
    return {
      worktrees: this.worktrees.view(),
      mcp_servers: this.servers.view(),
      cognee: this.stores.value,
      graphify: this.graphs.value,
      catalog: this.catalog.view(),
      terminals: this.terminals.view(),
    };
  }

  takeNews(): Event[] {
    return this.news.take();
  }

  private join(id: string, session: Session | undefined): void {
    if (session) this.joined.set(id, session);
    else this.joined.delete(id);
    for (const { facet } of this.joins) facet.update(id, session);
  }
}
