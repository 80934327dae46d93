import { storeOf } from '../../actors/providers.ts';
import { entryOf, groupBy } from '../../model/collections.ts';
import type { SessionFile } from '../../model/files.ts';
import type { DocumentStore, LogStore } from '../../providers/provider.ts';
import { saidInLine } from '../../providers/said.ts';
import { type Finding, Findings } from '../../search/findings.ts';
import { TranscriptReader } from '../../search/reader.ts';
import { Sieve, type Sought } from '../../search/sieve.ts';
import { isMissing, withFile } from '../../tail/file.ts';
import { readSpans, type SpanSink } from '../../tail/lines.ts';
import { faultOf } from '../../tail/load.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import { type LineTest, lineTestOf } from '../../tail/marker.ts';
import type { FilePart } from '../part.ts';

/** A search can stop after each such step. The first is small, as a common word is found in it. */
const FIRST_STEP_BYTES = 32 * 1024;
const STEP_BYTES = 2 ** 20;
/** How far past its end a part is read for the result of a call that it has. */
const OVERLAP_BYTES = 4 * STEP_BYTES;

export interface SearchTask {
  parts: FilePart[];
  sought: Sought;
}

/** What a task has found of one session. */
export interface Searched {
  session: string;
  findings: Finding[];
  isTitledApart: boolean;
  problems: string[];
}

function searchLog(part: FilePart, store: LogStore, reader: TranscriptReader, passes: LineTest): void {
  const parse = store.parser(part.file);
  // A parser that carries state gets the lines that hold it, as in an outline.
  const holdsState = store.usageMarker ? lineTestOf(store.usageMarker) : () => true;
  const take: SpanSink = (bytes, start, stop, offset) => {
    if (!bytes || reader.isDone || (offset >= part.to && !reader.awaitsResult)) return;
    const isNeeded =
      reader.awaitsResult ||
      (part.from === 0 && !reader.hasFolder) ||
      (store.needsStart && holdsState(bytes, start, stop));
    if (isNeeded || passes(bytes, start, stop))
      reader.take(saidInLine(store, parse, bytes.toString('utf8', start, stop), offset));
  };
  withFile(part.file.path, (open) => {
    const end = endOfLines(open, 0, 0);
    const limit = (): number => Math.min(end, part.to + (reader.awaitsResult ? OVERLAP_BYTES : 0));
    const mayHaveTerm = (from: number, to: number): boolean => {
      let hasPassed = false;
      readSpans(open, { from, to, end }, (bytes, start, stop) => {
        hasPassed ||= bytes !== null && passes(bytes, start, stop);
      });
      return hasPassed;
    };
    let taken = part.from;
    for (let from = part.from; from < limit() && !reader.isDone;) {
      const to = Math.min(limit(), from + (from === 0 ? FIRST_STEP_BYTES : STEP_BYTES));
      // The lines that hold state can wait until a later one needs it.
      const canWait = store.needsStart && reader.hasFolder && !reader.awaitsResult && !mayHaveTerm(from, to);
      if (!canWait) {
        readSpans(open, { from: taken, to, end }, take);
        taken = to;
      }
      from = to;
    }
  });
}

async function searchDocument(
  file: SessionFile,
  store: DocumentStore,
  reader: TranscriptReader,
): Promise<void> {
  if (!store.said) {
    const document = await store.read(file);
    if (document?.kind === 'title' && document.text)
      reader.take([{ fact: { kind: 'title', offset: 0, text: document.text, byUser: true } }]);
    return;
  }
  for await (const said of store.said(file)) {
    reader.take(said);
    if (reader.isDone) return;
  }
}

/** Searches parts of files in their order. A file that cannot be read costs only itself. */
export async function searchParts({ parts, sought }: SearchTask): Promise<Searched[]> {
  const sieve = new Sieve(sought);
  const sessions = new Map<string, Omit<Searched, 'findings'> & { findings: Findings }>();
  const sessionOf = ({ session }: SessionFile) =>
    entryOf(sessions, session, () => ({
      session,
      findings: new Findings(sought.terms),
      isTitledApart: false,
      problems: [],
    }));
  const report = (file: SessionFile, error: unknown): void => {
    if (!isMissing(error)) sessionOf(file).problems.push(`${file.path}: ${faultOf(error)}`);
  };

  const inDatabases: [DocumentStore, SessionFile][] = [];
  for (const part of parts) {
    const { file } = part;
    const session = sessionOf(file);
    const { findings } = session;
    if (findings.isComplete) continue;
    const store = await storeOf(file);
    const reader = new TranscriptReader(findings, file.agent !== null);
    try {
      if ('parser' in store)
        searchLog(part, store, reader, (bytes, start, stop) => sieve.passes(findings, bytes, start, stop));
      else if (store.search) inDatabases.push([store, file]);
      else await searchDocument(file, store, reader);
    } catch (error) {
      report(file, error);
    }
    reader.end();
    session.isTitledApart ||= reader.isTitledApart;
  }
  for (const [store, entries] of groupBy(inDatabases, ([store]) => store)) {
    const files = entries.map(([, file]) => file);
    for (const [file, found] of (await store.search?.(files, sought)) ?? []) {
      if (Array.isArray(found)) for (const finding of found) sessionOf(file).findings.add(finding);
      else report(file, found);
    }
  }
  return [...sessions.values()].map((session) => ({ ...session, findings: session.findings.list }));
}
