import type { Event, EventRing } from '../../model/schema/event.ts';
import type { Polled } from '../../model/schema/harness.ts';
import type { Session } from '../../model/schema/session.ts';
import { CatalogState } from './catalog.ts';
import { CogneeStores } from './cognee.ts';
import { Terminals } from './terminals.ts';
import { Graphs } from './graphs.ts';
import { McpServers } from './mcp.ts';
import { Panes } from './panes.ts';
import { PollerEvents } from './poller-events.ts';
import type { Readings } from '../../model/readings.ts';
import { Worktrees } from './worktrees.ts';

/** Holds the values that pollers send, joins them with the sessions and turns their changes into events. */
export class PolledState {
  private readonly pollerEvents = new PollerEvents();
  private readonly worktrees = new Worktrees(this.pollerEvents);
  private readonly servers = new McpServers(this.pollerEvents);
  private readonly stores = new CogneeStores(this.pollerEvents);
  private readonly graphs = new Graphs(this.pollerEvents);
  private readonly definitions = new CatalogState();
  private readonly terminals = new Terminals();
  readonly panes = new Panes();
  private readonly joins = [this.worktrees, this.servers, this.definitions, this.terminals, this.panes];

  get events(): EventRing {
    return this.pollerEvents.ring;
  }

  publish(readings: Readings, nowMs: number): void {
    this.pollerEvents.startedMs = Math.min(this.pollerEvents.startedMs, nowMs);
    if (readings.repositories) this.worktrees.publish(readings.repositories, nowMs);
    if (readings.servers) this.servers.publish(readings.servers, nowMs);
    if (readings.stores) this.stores.publish(readings.stores, nowMs);
    if (readings.graphs) this.graphs.publish(readings.graphs, nowMs);
    if (readings.definitions || readings.skillUsage !== undefined) this.definitions.publish(readings);
    if (readings.terminals) this.terminals.publish(readings.terminals);
    if (readings.panes) this.panes.publish(readings.panes);
  }

  /** Runs for every delta. What has not changed must keep its identity, as that is how patches skip it. */
  view(): Polled {
    return {
      worktrees: this.worktrees.value,
      mcp_servers: this.servers.value,
      cognee: this.stores.value,
      graphify: this.graphs.value,
      catalog: this.definitions.catalog,
      terminals: this.terminals.value,
      panes: this.panes.value,
    };
  }

  takeNewEvents(): Event[] {
    return this.pollerEvents.unpublished.splice(0);
  }

  sessionChanged(id: string, session: Session | undefined): void {
    for (const join of this.joins) join.update(id, session);
  }
}
