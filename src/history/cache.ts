import { existsSync } from 'node:fs';
import type { SessionFile } from '../model/files.ts';
import type { Heads } from '../tail/folder-lister.ts';
import { SETTLE_MS } from '../tail/stamp.ts';
import { MAX_CACHE_BYTES, readCacheLines, writeCacheLines } from './cache-file.ts';
import type { FilePart, PartReading } from './part.ts';

const TAB = 0x09;
/** Of the history's bytes. It leaves room for the header below 3%. */
const MAX_SHARE = 0.029;

/** Which part of which file an entry is of, and how to tell that this has not changed. */
type Label = [
  path: string,
  from: number,
  to: number,
  provider: string | null,
  role: string,
  version: string | null,
  checksum: number | null,
  head: unknown,
];

interface Entry {
  label: Label;
  /** The label as JSON, a tab, and the packed outline. */
  line: Buffer;
}

const keyOf = (path: string, from: number): string => (from === 0 ? path : `${path}\0${from}`);

/** All but the bytes that a parser is given. */
const roleOf = ({ kind, session, agent, run, part, project, exactProject }: SessionFile): string =>
  [kind, session, agent, run, part, project, exactProject].join('\n').trimEnd();

const versionOf = ({ stamp, modifiedMs }: SessionFile): string => `${stamp} ${modifiedMs}`;

const readBytesOf = ({ label: [, from, to] }: Entry): number => to - from;

/** Those that fit the cache's share. It leaves out the entries that spare the least reading for their size. */
function withinShare(entries: Entry[]): Entry[] {
  // A database's sessions have no size of their own. Their rows are many times larger than their outlines.
  const shareOf = (entry: Entry): number => (readBytesOf(entry) === 0 ? 0 : entry.line.length + 1);
  const sum = (of: (entry: Entry) => number): number => entries.reduce((total, each) => total + of(each), 0);
  let room = Math.min(MAX_CACHE_BYTES, MAX_SHARE * sum(readBytesOf));
  if (sum(shareOf) <= room) return entries;
  const density = (entry: Entry): number => shareOf(entry) / (readBytesOf(entry) || 1);
  return entries.sort((a, b) => density(a) - density(b)).filter((entry) => (room -= shareOf(entry)) >= 0);
}

/** The packed outlines of earlier runs. They hold counts and no prices, and no prompt or reply. */
export class OutlineCache implements Heads {
  private readonly entries = new Map<string, Entry>();
  /** By path. Each is stored with its file's outline. */
  private readonly heads = new Map<string, unknown>();
  private readonly openedMs = Date.now();
  private isChanged = false;

  constructor(private readonly path: string) {
    for (const line of readCacheLines(path)) {
      const label = JSON.parse(line.toString('utf8', 0, line.indexOf(TAB))) as Label;
      this.entries.set(keyOf(label[0], label[1]), { label, line });
    }
  }

  headOf<T>(file: SessionFile, read: () => T | null): T | null {
    const [, , , , , version, , known] = this.entries.get(file.path)?.label ?? [];
    const head = (version === versionOf(file) && (known as T | null)) || read();
    if (typeof head === 'object') this.heads.set(file.path, head);
    return head;
  }

  /** What was last read of a part. Unless it `isCurrent`, it holds only if the part still has its checksum. */
  get({ file, from, to }: FilePart): (PartReading & { isCurrent: boolean }) | null {
    const entry = this.entries.get(keyOf(file.path, from));
    if (!entry) return null;
    const [, , knownTo, provider, role, version, checksum] = entry.label;
    if (knownTo !== to || provider !== file.provider || role !== roleOf(file)) return null;
    const packed = entry.line.toString('utf8', entry.line.indexOf(TAB) + 1);
    return { packed, checksum, isLasting: true, isCurrent: version === versionOf(file) };
  }

  set({ file, from, to }: FilePart, { packed, checksum, isLasting }: PartReading): void {
    const key = keyOf(file.path, from);
    // A file that was written a moment before might be written again under the same stamp.
    const version = Math.abs(this.openedMs - file.modifiedMs) > SETTLE_MS ? versionOf(file) : null;
    if (!isLasting || (version === null && checksum === null)) {
      if (this.entries.delete(key)) this.isChanged = true;
      return;
    }
    const head = from === 0 ? this.heads.get(file.path) : null;
    const label: Label = [file.path, from, to, file.provider, roleOf(file), version, checksum, head];
    this.entries.set(key, { label, line: Buffer.from(`${JSON.stringify(label)}\t${packed}`) });
    this.isChanged = true;
  }

  /** Drops what is gone, and writes the rest. `listed` has every file of `onlyProvider`, or of all providers. */
  save(listed: SessionFile[], onlyProvider?: string): void {
    const sizes = new Map<string, number>();
    for (const { path, size } of listed) sizes.set(path, size);
    const kept = [...this.entries.values()].filter(({ label: [path, , to, provider] }) => {
      const size = sizes.get(path);
      if (size !== undefined) return to <= size;
      // A run with other variables may list a root that this one does not.
      return provider !== (onlyProvider ?? provider) || existsSync(path);
    });
    if (this.isChanged || kept.length < this.entries.size)
      writeCacheLines(
        this.path,
        withinShare(kept).map(({ line }) => line),
      );
    this.isChanged = false;
  }
}
