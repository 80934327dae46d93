export const isWithin = (path: string | null, folder: string): boolean =>
  path !== null && (path === folder || path.startsWith(`${folder}/`));

/** The item with the greatest rank. Ranks are texts, such as ISO times, that end in something unique. */
export function highest<T>(items: Iterable<T>, rank: (item: T) => string): T | undefined {
  let best: { item: T; rank: string } | undefined;
  for (const item of items) {
    const ranked = { item, rank: rank(item) };
    if (!best || ranked.rank > best.rank) best = ranked;
  }
  return best?.item;
}
