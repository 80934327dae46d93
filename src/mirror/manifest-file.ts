import { manifestPath } from '../formats/agent-tty/layout.ts';
import { type Manifest, MAX_MANIFEST_BYTES, parseManifest } from '../formats/agent-tty/manifest.ts';
import { BadRecord } from '../formats/json.ts';
import { causeOf, readText } from '../tail/file.ts';

/** A file's value, null if it is not there, or why it cannot be used. */
export interface Loaded<T> {
  value: T | null;
  problem: string | null;
}

export function loadFile<T>(path: string, parse: (text: string) => T): Loaded<T> {
  try {
    const text = readText(path, MAX_MANIFEST_BYTES);
    return { value: text === null ? null : parse(text), problem: null };
  } catch (error) {
    return {
      value: null,
      problem: `${path}: ${error instanceof BadRecord ? error.message : causeOf(error)}`,
    };
  }
}

export const loadManifest = (folder: string): Loaded<Manifest> =>
  loadFile(manifestPath(folder), parseManifest);
