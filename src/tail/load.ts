import { BadRecord } from '../formats/json.ts';
import { causeOf, readText } from './file.ts';

/** Why a file is of no use: it cannot be read, or not parsed. Any other error is a bug, and is thrown on. */
export const faultOf = (error: unknown): string =>
  error instanceof BadRecord ? error.message : causeOf(error);

/** A file's value, null if it is not there, or why it cannot be used. */
export interface Loaded<T> {
  value: T | null;
  problem: string | null;
}

export function loadFile<T>(path: string, maxBytes: number, parse: (text: string) => T): Loaded<T> {
  try {
    const text = readText(path, maxBytes);
    return { value: text === null ? null : parse(text), problem: null };
  } catch (error) {
    return { value: null, problem: `${path}: ${faultOf(error)}` };
  }
}

/** What `look` finds, or `otherwise` if the files are not there or are of no use. */
export function orElse<T>(otherwise: T, look: () => T): T {
  try {
    return look();
  } catch (error) {
    faultOf(error);
    return otherwise;
  }
}
