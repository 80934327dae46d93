/** How far a log has been followed, with enough about it to tell whether it is still the same log. */
export interface Checkpoint {
  inode: number;
  end: number;
  /** A checksum of the first and the last bytes before `end`. */
  fingerprint: number;
}

export type Range = [from: number, to: number];

/** Adds [from, to) to sorted, disjoint ranges. */
export function withRange(ranges: Range[], from: number, to: number): Range[] {
  if (from >= to) return ranges;
  const touching = ranges.filter(([start, end]) => start <= to && end >= from);
  const merged: Range = [Math.min(from, touching[0]?.[0] ?? from), Math.max(to, touching.at(-1)?.[1] ?? to)];
  return [...ranges.filter(([, end]) => end < from), merged, ...ranges.filter(([start]) => start > to)];
}

export const covers = (ranges: Range[], offset: number): boolean =>
  ranges.some(([from, to]) => offset >= from && offset < to);

/** The parts of [0, end) that the ranges leave out. */
export function gapsIn(ranges: Range[], end: number): Range[] {
  const edges = [0, ...ranges.flat(), end];
  const gaps: Range[] = [];
  for (let index = 0; index < edges.length; index += 2) {
    const [from = 0, to = 0] = edges.slice(index, index + 2);
    if (from < to) gaps.push([from, to]);
  }
  return gaps;
}
