import { crc32 } from 'node:zlib';
import { badRecordCause, parseObject } from '../formats/json.ts';
import { groupBy } from '../model/collections.ts';
import type { Document } from '../model/facts.ts';
import type { LogStore } from '../providers/provider.ts';
import type { SessionFile } from '../model/files.ts';
import { emptyOutline, note, type Outline } from './outline.ts';
import { pack } from './packed.ts';
import { isMissing, type OpenFile, withFile } from '../tail/file.ts';
import { LINE_TOO_LONG, nextBreak, readSpans } from '../tail/lines.ts';
import { faultOf } from '../tail/load.ts';
import { endOfLines } from '../tail/log-tail.ts';
import { type LineTest, lineTestOf } from '../tail/marker.ts';
import { storeOf } from '../actors/providers.ts';

const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;
/** A query holds back a database's client and our live rows, so it is of few sessions. */
const FETCHED_TOGETHER = 20;
const CHECKED_BYTES = 256 * 1024;

export interface FilePart {
  file: SessionFile;
  from: number;
  to: number;
  /** An earlier reading, from before the file last changed. */
  known?: PartReading | null;
}

export interface PartReading {
  /** Its outline. */
  packed: string;
  /** Of its lines, if more follow them. By this, a log that has grown is not parsed again from its start. */
  checksum: number | null;
  /** False if it could not be read, which may be different the next time. */
  isLasting: boolean;
}

/** Of every byte that decides the part's lines: the one before it, and up to the LF that ends its last. */
function checksumOf(open: OpenFile, { from, to }: FilePart): number | null {
  const end = nextBreak(open, to - 1, open.stats.size) + 1;
  if (end > open.stats.size) return null;
  const block = Buffer.allocUnsafe(CHECKED_BYTES);
  let checksum = 0;
  for (let at = Math.max(0, from - 1); at < end; at += CHECKED_BYTES)
    checksum = crc32(open.read(at, Math.min(CHECKED_BYTES, end - at), block), checksum);
  return checksum;
}

/**
 * Most bytes are in lines without the store's marker, and searching bytes is many times faster than parsing them.
 * Also parsed are the first lines for the folder, the last for the time, and those that are plainly no JSON object.
 */
function outlineOfLog({ file, from, to }: FilePart, store: LogStore): Outline {
  const outline = emptyOutline();
  const parse = store.parser(file, true);
  const isMarked = store.usageMarker ? lineTestOf(store.usageMarker) : () => true;
  const stands: LineTest = (bytes, start, stop) =>
    bytes[start] !== OPENING_BRACE || bytes[stop - 1] !== CLOSING_BRACE || isMarked(bytes, start, stop);
  /** The first line that was passed over since the last record. */
  let unread: number | null = null;
  const take = (text: string, offset: number): void => {
    try {
      for (const fact of parse(parseObject(text), offset)) {
        if (fact.kind === 'record') unread = null;
        note(outline, fact);
      }
    } catch (error) {
      note(outline, { kind: 'skipped', offset, cause: badRecordCause(error) });
    }
  };
  withFile(file.path, (open) => {
    const end = endOfLines(open, 0, 0);
    const range = { from, to: Math.min(to, end), end };
    readSpans(open, range, (bytes, start, stop, offset) => {
      if (!bytes) return note(outline, { kind: 'skipped', offset, cause: LINE_TOO_LONG });
      const isNeeded = (from === 0 && !outline.opening) || stands(bytes, start, stop);
      if (isNeeded) take(bytes.toString('utf8', start, stop), offset);
      else unread ??= offset;
    });
    if (unread === null) return;
    readSpans(open, { ...range, from: unread }, (bytes, start, stop, offset) => {
      if (bytes && !stands(bytes, start, stop)) take(bytes.toString('utf8', start, stop), offset);
    });
  });
  return outline;
}

/** Null if it is not there. */
function outlineOfDocument(document: Document | null): Outline | null {
  if (!document) return null;
  const outline = emptyOutline();
  if (document.kind === 'broken') outline.fault = document.cause;
  if (document.kind === 'title' && document.text)
    note(outline, { kind: 'title', offset: 0, text: document.text, byUser: true });
  if (document.kind === 'facts') for (const fact of document.facts) note(outline, fact);
  return outline;
}

/** A file that cannot be read costs only itself. */
async function readPart(part: FilePart, fetched: Document | undefined): Promise<PartReading> {
  const { file, to, known } = part;
  const store = await storeOf(file);
  try {
    const checksum = to < file.size ? withFile(file.path, (open) => checksumOf(open, part)) : null;
    if (checksum !== null && checksum === known?.checksum) return known;
    const outline =
      'read' in store
        ? outlineOfDocument(fetched ?? (await store.read(file, true)))
        : outlineOfLog(part, store);
    return { packed: pack(outline ?? emptyOutline()), checksum, isLasting: outline !== null };
  } catch (error) {
    const fault = isMissing(error) ? null : faultOf(error);
    return { packed: pack({ ...emptyOutline(), fault }), checksum: null, isLasting: false };
  }
}

/** The documents of those parts that their store can read together. */
async function fetchTogether(parts: FilePart[]): Promise<Map<SessionFile, Document>> {
  const documents = new Map<SessionFile, Document>();
  const files = parts.map(({ file }) => file);
  for (const alike of groupBy(files, ({ provider, kind }) => `${provider} ${kind}`).values()) {
    const store = await storeOf(alike[0] as SessionFile);
    if (!('read' in store) || !store.usageOf) continue;
    for (const [file, document] of await store.usageOf(alike)) documents.set(file, document);
  }
  return documents;
}

export async function readParts(parts: FilePart[], signal?: AbortSignal): Promise<PartReading[]> {
  const readings: PartReading[] = [];
  for (let at = 0; at < parts.length; at += FETCHED_TOGETHER) {
    signal?.throwIfAborted();
    const some = parts.slice(at, at + FETCHED_TOGETHER);
    const fetched = await fetchTogether(some);
    for (const part of some) readings.push(await readPart(part, fetched.get(part.file)));
  }
  return readings;
}
