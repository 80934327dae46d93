/** Keeps the greatest items, in order. As none is ever taken out, the order of arrival cannot matter. */
export function insertBounded<T>(items: T[], item: T, order: (a: T, b: T) => number, most: number): void {
  let high = items.length;
  // A live item is nearly always the greatest.
  let low = high > 0 && order(items[high - 1] as T, item) <= 0 ? high : 0;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (order(items[middle] as T, item) <= 0) low = middle + 1;
    else high = middle;
  }
  if (low === 0 && items.length >= most) return;
  items.splice(low, 0, item);
  if (items.length > most) items.shift();
}

/** The value under a key, which is made if there is none. */
export function entryOf<K, V>(map: Map<K, V>, key: K, create: () => V): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/** Items by key, with the keys in the order of their first item. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return groups;
}

export const mapValues = <A, B>(
  record: Record<string, A>,
  map: (value: A, key: string) => B,
): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));

/** A time this far ahead was written before the clock was set back. */
export const FUTURE_SLACK_MS = 60_000;

/**
 * Keeps the newest items by time, oldest first. Those from the future go before all others, or they would keep
 * every new item out until the clock had caught up with them.
 */
export function insertNewest<T extends { fact: { ms: number } }>(
  items: T[],
  item: T,
  order: (a: T, b: T) => number,
  most: number,
  nowMs: number,
): void {
  const isFuture = (each: T | undefined): number => Number((each?.fact.ms ?? 0) > nowMs + FUTURE_SLACK_MS);
  const ranked = (a: T, b: T): number => isFuture(b) - isFuture(a) || order(a, b);
  if (isFuture(items.at(-1)) > isFuture(items[0])) items.sort(ranked);
  insertBounded(items, item, ranked, most);
}

/** A cache that forgets what was not asked for between two sweeps, such as files that have gone. */
export class SweptCache<V> {
  private current = new Map<string, V>();
  private older = this.current;

  get(key: string): V | undefined {
    return this.current.get(key) ?? this.older.get(key);
  }

  set(key: string, value: V): void {
    this.current.set(key, value);
  }

  sweep(): void {
    this.older = this.current;
    this.current = new Map();
  }
}
