import type { Event, EventRing } from '../schema/event.ts';
import type { Polled } from '../schema/harness.ts';
import type { Session } from '../schema/session.ts';

/** Holds the values that pollers send, joins them with the sessions and tells their changes as events. */
export class PolledState {
  events: EventRing = {};
  private values: Polled = {
    worktrees: {},
    mcp_servers: {},
    cognee: {},
    graphify: {},
    catalog: { org: [], agents: {}, skills: {}, workflows: {} },
    terminals: {},
  };

  publish(values: Partial<Polled>, _nowMs: number): void {
    this.values = { ...this.values, ...values };
  }

  /** Runs for every delta. What has not changed must keep its identity, as that is how patches skip it. */
  view(_sessions: ReadonlyMap<string, Session>): Polled {
    return this.values;
  }

  takeNews(): Event[] {
    return [];
  }
}
