import { mapValues } from '../../model/collections.ts';
import type { CogneeStore } from '../../model/schema/polled.ts';
import type { PollerEvents } from './poller-events.ts';
import type { StoreReading } from '../../model/readings.ts';
import { outcomeOf, healthAfter, UNKNOWN } from './service-health.ts';

const HISTORY_POINTS = 12;

/** Each store's health and its history of node counts. Kept here, they outlive a restart of its poller. */
export class CogneeStores {
  value: Record<string, CogneeStore> = {};
  private polledMs: Record<string, number | undefined> = {};

  constructor(private readonly events: PollerEvents) {}

  publish(readings: Record<string, StoreReading>, ms: number): void {
    this.value = mapValues(readings, ({ name, project, url, counted, probe }, key) => {
      const before = this.value[key] ?? { ...UNKNOWN, nodes: null, history: [] };
      if (!probe || probe.polledMs === this.polledMs[key]) return { ...before, name, project, url };
      const store: CogneeStore = {
        name,
        project,
        url,
        ...healthAfter(before, probe, ms),
        nodes: probe.nodes ?? (probe.status === 'stale' ? before.nodes : null),
        history: counted ? [...before.history, probe.nodes].slice(-HISTORY_POINTS) : [],
      };
      const lastCount = before.nodes ?? before.history.findLast((nodes) => nodes !== null) ?? null;
      const delta = probe.nodes === null || lastCount === null ? null : probe.nodes - lastCount;
      const changed = store.status !== before.status;
      if (before.status !== 'unknown' && (changed || delta)) this.emit(store, changed, delta, ms);
      return store;
    });
    this.polledMs = mapValues(readings, ({ probe }) => probe?.polledMs);
  }

  private emit(store: CogneeStore, status_changed: boolean, nodes_delta: number | null, ms: number): void {
    const { name, project, url, status, detail, nodes } = store;
    const up = status === 'stale' ? null : status === 'up';
    this.events.add(ms, {
      type: 'cognee_op',
      source: 'cognee',
      project,
      outcome: outcomeOf(status),
      payload: { store: name, url, op: 'probe', up, status, status_changed, nodes, nodes_delta, detail },
    });
  }
}
