import { readdirSync, realpathSync } from 'node:fs';
import { BadRecord } from '../formats/json.ts';
import { pathText } from '../formats/text.ts';
import { isMissing, readText } from './file.ts';
import { faultOf } from './load.ts';
import { stampOf } from './stamp.ts';

export const MIB = 2 ** 20;
const MAX_FILE_BYTES = 4 * MIB;
/** A look for changes stats this many files at most, and the next look goes on from there. */
const MAX_STATS_PER_LOOK = 150;

export const problemWith = (path: string, cause: string): string => `${pathText(path)}: ${cause}`;

interface Seen {
  stamp: string | null;
  value: unknown;
  failed: boolean;
}

/** Reads a source's small files. It parses each only when it has changed, and lists those that are broken. */
export class FileCache {
  private readonly faults = new Set<string>();
  private seen = new Map<string, Seen>();
  private before = new Map<string, Seen>();
  private looking = this.seen.entries();

  /** What was wrong in the last pass. */
  get problems(): string[] {
    return [...this.faults];
  }

  /** Whether another pass could find anything new. */
  changed(): boolean {
    for (let left = Math.min(this.seen.size, MAX_STATS_PER_LOOK); left > 0;) {
      const { value } = this.looking.next();
      if (!value) this.looking = this.seen.entries();
      else if (stampOf(value[0]) !== value[1].stamp) return true;
      else left--;
    }
    return false;
  }

  /** Runs `collect`, which reads through this object, and forgets the files that it did not ask for. */
  pass<T>(collect: () => T): T {
    this.before = this.seen;
    this.seen = new Map();
    this.faults.clear();
    const result = collect();
    this.before.clear();
    this.looking = this.seen.entries();
    return result;
  }

  complain(path: string, causes: string[]): void {
    for (const cause of causes) this.faults.add(problemWith(path, cause));
  }

  /** What a file holds, or null if it is missing or broken. */
  read<T>(path: string, parse: (text: string) => T, maxBytes = MAX_FILE_BYTES): T | null {
    return this.visit(path, () => {
      const text = readText(path, maxBytes);
      if (text?.includes('\0')) throw new BadRecord('not UTF-8 text (save it as UTF-8)');
      return text === null ? null : parse(text);
    });
  }

  /** The names in a folder, without hidden ones, and where it really is. Null if it is not a folder. */
  list(folder: string): { real: string; names: string[] } | null {
    return this.visit(folder, () => ({
      names: readdirSync(folder)
        .filter((name) => !name.startsWith('.'))
        .sort(),
      real: realpathSync.native(folder),
    }));
  }

  private visit<T>(path: string, load: () => T | null): T | null {
    let seen = this.seen.get(path);
    if (!seen) {
      const stamp = stampOf(path);
      seen = this.before.get(path);
      if (!seen || seen.stamp !== stamp || seen.failed) {
        seen = { stamp, value: null, failed: false };
        try {
          if (stamp !== null) seen.value = load();
        } catch (error) {
          seen.failed = !isMissing(error);
          if (seen.failed) this.complain(path, [faultOf(error)]);
        }
      }
      this.seen.set(path, seen);
    }
    return seen.value as T | null;
  }
}
