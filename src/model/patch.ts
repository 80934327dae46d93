/** A JSON Patch operation. */
export type Patch = { op: 'add' | 'replace'; path: string; value: unknown } | { op: 'remove'; path: string };

/** Values this deep, such as one event or one agent, are replaced whole. */
const WHOLE_DEPTH = 4;

type Dictionary = Record<string, unknown>;

const isDictionary = (value: unknown): value is Dictionary =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const pointer = (parent: string, key: string): string =>
  `${parent}/${/[~/]/.test(key) ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key}`;

export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && sameJson((a as Dictionary)[key], (b as Dictionary)[key]))
  );
}

/** A record of plain values, such as a usage, changes in one piece. */
function isFlat(value: Dictionary): boolean {
  for (const key in value) if (isDictionary(value[key])) return false;
  return true;
}

/** Appends the patches that turn `before` into `after`. Parts that they share by identity cost nothing. */
export function diff(before: unknown, after: unknown, path: string, patches: Patch[], depth: number): void {
  if (before === after) return;
  if (before === undefined) patches.push({ op: 'add', path, value: after });
  else if (after === undefined) patches.push({ op: 'remove', path });
  else if (
    depth < WHOLE_DEPTH &&
    isDictionary(before) &&
    isDictionary(after) &&
    !(isFlat(after) && isFlat(before))
  ) {
    for (const key of Object.keys(after)) {
      const old = Object.hasOwn(before, key) ? before[key] : undefined;
      if (old !== after[key]) diff(old, after[key], pointer(path, key), patches, depth + 1);
    }
    for (const key of Object.keys(before)) {
      if (!Object.hasOwn(after, key)) patches.push({ op: 'remove', path: pointer(path, key) });
    }
  } else if (!sameJson(before, after)) patches.push({ op: 'replace', path, value: after });
}
