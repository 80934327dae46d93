import { UNSAFE } from '../formats/text.ts';

/** PATH_MAX on Linux. */
const MAX_PATH_CHARS = 4096;
/** What `pathText` keeps. */
const MAX_SHOWN_CHARS = 1024;

/** A record's `exactCwd`: the folder as it is written, if `pathText` would change it. */
export function exactFolder(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > MAX_PATH_CHARS || value.includes('\0')) return undefined;
  return UNSAFE.test(value) || value.length > MAX_SHOWN_CHARS ? value : undefined;
}
