import { groupBy } from '../model/collections.ts';
import type { RequestFact } from '../model/facts.ts';
import {
  compareOrigins,
  compareText,
  isTranscript,
  type FileOrigin,
  type SessionFile,
  transcriptsOf,
} from '../model/files.ts';
import type { BranchRequest, Outline } from './outline.ts';
import { type RequestHolder, UsageIndex } from '../model/usage/usage-index.ts';
import type { Opening } from '../status/evidence.ts';

interface ScannedFile extends RequestHolder {
  outline: Outline;
}

/** What tells a session from the others. Each part follows the rule of the daemon's `Session`. */
export interface PastSession {
  id: string;
  provider: string | null;
  title: string | null;
  project: string | null;
  /** The project as it is named on disk. It is not safe to show. */
  folder: string | null;
  /** Of its main conversation, oldest first. */
  transcripts: FileOrigin[];
  branch: string | null;
  lastMs: number | null;
}

/** A request, with the session that made it and the one in whose file it was found. These differ for a copy. */
export type RequestSink = (
  request: RequestFact,
  maker: string,
  holder: string,
  branch: string | null,
) => void;

const oldestFirst = (a: ScannedFile, b: ScannedFile): number =>
  Number(a.file.agent !== null) - Number(b.file.agent !== null) ||
  (a.outline.opening?.ms ?? 0) - (b.outline.opening?.ms ?? 0) ||
  compareText(a.file.path, b.file.path);

/** The sessions in any number of files, and their requests, each counted once. */
export class History {
  private readonly files: ScannedFile[] = [];

  add(file: SessionFile, outline: Outline): void {
    this.files.push({ file, outline, requests: new Map() });
  }

  /** Nearly every request is recorded once and with its final counts. Only the others need the index. */
  eachRequest(sink: RequestSink): void {
    const repeated = this.repeatedIds();
    const index = new UsageIndex<ScannedFile>();
    for (const scanned of this.files) {
      const { file, outline } = scanned;
      scanned.requests.clear();
      for (const request of outline.requests) {
        if (request.finalKey || repeated.has(request.id)) index.add(scanned, request);
        else sink(request, request.copiedFrom ?? file.session, file.session, request.branch);
      }
      for (const count of outline.finalCounts) index.addFinalCount(scanned, count);
    }
    for (const scanned of this.files) {
      const { session } = scanned.file;
      for (const [id, own] of scanned.requests) {
        const request = index.creditedTo(scanned, id);
        if (request) sink(request, request.copiedFrom ?? session, session, (own as BranchRequest).branch);
      }
    }
  }

  private repeatedIds(): Set<string> {
    const seen = new Set<string>();
    const repeated = new Set<string>();
    for (const { outline } of this.files)
      for (const { id } of outline.requests) if (seen.size === seen.add(id).size) repeated.add(id);
    return repeated;
  }

  /** When clients began or resumed a session. */
  openingsOf(session: string): Opening[] {
    return this.files.flatMap(({ file, outline }) => (file.session === session ? outline.opened : []));
  }

  sessions(): Map<string, PastSession> {
    const bySession = groupBy(this.files, ({ file }) => file.session);
    const summaries = this.summaryTitles();
    const sessions = new Map<string, PastSession>();
    for (const [id, files] of bySession) {
      files.sort(oldestFirst);
      const main = files
        .filter(({ file }) => isTranscript(file) && file.agent === null)
        .sort((a, b) => (a.outline.lastMs ?? 0) - (b.outline.lastMs ?? 0))
        .at(-1);
      const named = files.find(({ file }) => file.kind === 'title')?.outline.userTitle;
      const title = main?.outline.userTitle ?? named ?? main?.outline.modelTitle;
      const opening = files.find(({ outline }) => outline.opening)?.outline.opening;
      sessions.set(id, {
        id,
        provider: files[0]?.file.provider ?? null,
        title: title?.text ?? (main && summaries.get(main)) ?? null,
        project: opening?.cwd ?? null,
        folder: opening?.exactCwd ?? opening?.cwd ?? null,
        transcripts: transcriptsOf(
          files.map(({ file }) => file),
          null,
        ),
        branch: main?.outline.branch ?? null,
        lastMs: files.reduce((ms, { outline }) => Math.max(ms, outline.lastMs ?? 0), 0) || null,
      });
    }
    return sessions;
  }

  /** Titles that name a record. Each goes to the first file that holds it, and the one that covers most of a file wins. */
  private summaryTitles(): Map<ScannedFile, string> {
    const files = this.files
      .filter(({ outline }) => outline.summaries.length > 0)
      .sort((a, b) => compareOrigins(a.file, b.file));
    const texts = new Map<string, string>();
    for (const { outline } of files)
      for (const fact of outline.summaries) if (fact.kind === 'summary') texts.set(fact.recordId, fact.text);
    const titles = new Map<ScannedFile, string>();
    for (const scanned of files) {
      for (const { kind, recordId } of scanned.outline.summaries) {
        const text = kind === 'record_id' && texts.get(recordId);
        if (!text) continue;
        titles.set(scanned, text);
        texts.delete(recordId);
      }
    }
    return titles;
  }
}
