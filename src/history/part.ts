import { badRecordCause, parseObject } from '../formats/json.ts';
import type { DocumentStore, LogStore } from '../providers/provider.ts';
import type { SessionFile } from '../model/files.ts';
import { emptyOutline, note, type Outline } from './outline.ts';
import { isMissing, withFile } from '../tail/file.ts';
import { LINE_TOO_LONG, readSpans } from '../tail/lines.ts';
import { faultOf } from '../tail/load.ts';
import { endOfLines } from '../tail/log-tail.ts';
import { type LineTest, lineTestOf } from '../tail/marker.ts';
import { storeOf } from '../actors/providers.ts';

const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;

export interface FilePart {
  file: SessionFile;
  from: number;
  to: number;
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

async function outlineOfDocument(file: SessionFile, store: DocumentStore): Promise<Outline> {
  const outline = emptyOutline();
  const document = await store.read(file, true);
  if (document?.kind === 'broken') outline.fault = document.cause;
  if (document?.kind === 'title' && document.text)
    note(outline, { kind: 'title', offset: 0, text: document.text, byUser: true });
  if (document?.kind !== 'facts') return outline;
  for (const fact of document.facts) note(outline, fact);
  return outline;
}

/** A file that cannot be read costs only itself. */
export async function readPart(part: FilePart): Promise<Outline> {
  const store = await storeOf(part.file);
  try {
    return 'read' in store ? await outlineOfDocument(part.file, store) : outlineOfLog(part, store);
  } catch (error) {
    return { ...emptyOutline(), fault: isMissing(error) ? null : faultOf(error) };
  }
}
