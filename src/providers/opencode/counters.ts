import { amount, type Json, object } from '../../formats/json.ts';
import { makeRequest, type Fact } from '../../model/facts.ts';

// OpenCode 2 adds each request to its session's counters. For a title, or a step that was undone, it keeps no row.

const NANO = 1e9;

/** The cost is in billionths of a dollar, so that a sum is the same in any order. */
export type Counts = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite5m' | 'cost', number>;

export function countsOf({ tokens, cost }: Json): Counts {
  const count = (value: unknown): number => amount(value) ?? 0;
  const { input, output, reasoning, cache } = object(tokens);
  return {
    input: count(input),
    output: count(output) + count(reasoning),
    cacheRead: count(object(cache).read),
    cacheWrite5m: count(object(cache).write),
    cost: typeof cost === 'number' && cost > 0 ? Math.round(cost * NANO) : 0,
  };
}

/** What the counters hold beyond the rows, as one request of an unknown model at the session's start. */
export function beyondRows(
  session: string,
  { counters, createdMs }: { counters: Counts | null; createdMs: number },
  rows: (Counts | null)[],
): Fact[] {
  if (!counters) return [];
  const left = (key: keyof Counts): number =>
    Math.max(
      0,
      rows.reduce((rest, row) => rest - (row?.[key] ?? 0), counters[key]),
    );
  const tokens = {
    input: left('input'),
    output: left('output'),
    cacheRead: left('cacheRead'),
    cacheWrite5m: left('cacheWrite5m'),
  };
  if (Object.values(tokens).every((count) => count === 0)) return [];
  // To the millionth, since each row's own rounding would change it with every request.
  const statedUsd = Math.round(left('cost') / 1000) / 1e6 || undefined;
  const identity = { id: `${session}:counters`, offset: 0, ms: createdMs };
  return [makeRequest({ ...identity, ...tokens, model: '?', aside: true, statedUsd })];
}
