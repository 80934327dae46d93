import type { Graph } from '../../model/schema/polled.ts';
import type { PollerEvents } from './poller-events.ts';
import type { Readings } from '../../model/readings.ts';

type Graphs = Record<string, Graph>;
type GraphReadings = NonNullable<Readings['graphs']>;

/** The last known size of each project's graph. */
export function graphsAfter(
  known: Graphs,
  readings: GraphReadings,
  events: PollerEvents,
  ms: number,
): Graphs {
  const after: Graphs = {};
  for (const [project, reading] of Object.entries(readings)) {
    const before = known[project];
    if (reading === null || reading === 'failed') {
      if (before) after[project] = { ...before, stale: before.stale || reading === 'failed' };
      continue;
    }
    after[project] = { ...reading, stale: false };
    const { scanned_at } = reading;
    if (before ? before.scanned_at === scanned_at : Date.parse(scanned_at) < events.startedMs) continue;
    events.add(ms, {
      id: `graphify:${project}:${scanned_at}`,
      type: 'graphify_scan',
      source: 'graphify',
      project,
      payload: { op: 'stats', project, ...reading, stats_only: true },
    });
  }
  return after;
}
