import { farKey, splitKey } from './far.ts';

const MIN_CHARS = 8;
/** A stand-in for a session that has no id yet begins with its product, as in `opencode-1a2b3c4d`. */
const PRODUCT = /^(?![\da-f]+-)[a-z]+-/;

function sharedChars(id: string, other = ''): number {
  let length = 0;
  while (length < id.length && id[length] === other[length]) length++;
  return length;
}

/** Gives the start of an id that tells it from all of `ids`, as `show` takes it. Time-ordered ids begin alike. */
export function shortenerOf(ids: Iterable<string>): (id: string) => string {
  const sorted = [...new Set(ids)].sort();
  const shared = new Map(
    sorted.map((id, at) => [id, Math.max(sharedChars(id, sorted[at - 1]), sharedChars(id, sorted[at + 1]))]),
  );
  return (id) => {
    const least = MIN_CHARS + (PRODUCT.exec(id)?.[0].length ?? 0);
    const far = splitKey(id);
    const short = (far?.id ?? id).slice(0, Math.max(least, 1 + (shared.get(id) ?? 0)));
    return far ? farKey(short, far.host) : short;
  };
}
