import { statSync } from 'node:fs';

/** Linux moves a terminal's access time only every eight seconds. */
const TYPED_WITHIN_MS = 10_000;

/** Whether a terminal may have had input in the last moments. */
export function wasTypedInto(tty: string | undefined): boolean {
  const typedMs = (tty && statSync(tty, { throwIfNoEntry: false })?.atimeMs) || 0;
  return Date.now() - typedMs < TYPED_WITHIN_MS;
}
