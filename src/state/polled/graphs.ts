import type { Graph } from '../../model/schema/polled.ts';
import type { PollerEvents } from './poller-events.ts';
import type { Readings } from '../../model/readings.ts';
import { reuse } from './records.ts';

/** The last known size of each project's graph. */
export class Graphs {
  value: Record<string, Graph> = {};

  constructor(private readonly events: PollerEvents) {}

  publish(readings: NonNullable<Readings['graphs']>, ms: number): void {
    const after: Record<string, Graph> = {};
    for (const [project, reading] of Object.entries(readings)) {
      const before = this.value[project];
      if (reading === null || reading === 'failed') {
        if (before) after[project] = { ...before, stale: before.stale || reading === 'failed' };
        continue;
      }
      after[project] = { ...reading, stale: false };
      const { scanned_at } = reading;
      if (before ? before.scanned_at === scanned_at : Date.parse(scanned_at) < this.events.startedMs)
        continue;
      this.events.add(ms, {
        id: `graphify:${project}:${scanned_at}`,
        type: 'graphify_scan',
        source: 'graphify',
        project,
        payload: { op: 'stats', project, ...reading, stats_only: true },
      });
    }
    this.value = reuse(this.value, after);
  }
}
