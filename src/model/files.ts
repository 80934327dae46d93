import type { Sighting } from '../status/evidence.ts';

export type LogKind = 'transcript' | 'journal' | 'bus';
/** A `whole_transcript` is one that is rewritten, is compressed or lies in a database. `side_requests` are in no transcript. */
export type DocumentKind =
  'whole_transcript' | 'side_requests' | 'agent_meta' | 'title' | 'task' | 'run_summary' | 'run_script';
export type FileKind = LogKind | DocumentKind;

/** Each file has one reader: the actor named here. */
export const READER: Record<FileKind, string> = {
  transcript: 'transcripts',
  agent_meta: 'transcripts',
  title: 'transcripts',
  task: 'transcripts',
  whole_transcript: 'transcripts',
  side_requests: 'transcripts',
  journal: 'workflows',
  run_summary: 'workflows',
  run_script: 'workflows',
  bus: 'bus',
};

export const isLog = (kind: FileKind): kind is LogKind =>
  kind === 'transcript' || kind === 'journal' || kind === 'bus';

export const isTranscript = ({ kind }: FileRole): boolean =>
  kind === 'transcript' || kind === 'whole_transcript';

/** What a file's path says about it. */
export interface FileRole {
  /** Null for a bus log. */
  provider: string | null;
  kind: FileKind;
  session: string;
  agent: string | null;
  run: string | null;
  /** The session's folder, for a product whose records do not name it. */
  project?: string | null;
  /** As a record's `exactCwd`. */
  exactProject?: string;
}

/** All that the reducer needs of the file that a fact came from. */
export interface FileOrigin extends FileRole {
  path: string;
  /** Tells apart the conversations of a file that holds several. */
  part?: string;
  bornMs: number;
}

export interface SessionFile extends FileOrigin {
  size: number;
  modifiedMs: number;
  /** A file that is not watched is read again when this changes. */
  stamp: string;
}

export interface FoundSession {
  id: string;
  /** Null for a session that has only a bus log. */
  provider: string | null;
  /** The key of its quota, where that is not its provider's id. */
  account?: string;
  files: SessionFile[];
  sighting: Sighting | null;
  /** Whether its provider finds every running client, so that no process means that it has ended. */
  listsProcesses: boolean;
  /** That holds only for the clients in this machine's process table. */
  mayRunUnseen?: boolean;
  /** Active enough to be worth watches. */
  hot: boolean;
  /** Not among the few newest. Once it has ended, its events go only to the clients that ask for them. */
  isOld: boolean;
}

/**
 * Orders the files that hold the same request or call: the first is taken to have made it. A main
 * transcript goes before a subagent's, and an older file before its copies.
 */
export function compareOrigins(a: FileOrigin, b: FileOrigin): number {
  return (
    Number(a.agent !== null) - Number(b.agent !== null) || a.bornMs - b.bornMs || compareText(a.path, b.path)
  );
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

/** The transcripts of a session's main conversation or of one subagent, oldest first. */
export const transcriptsOf = (files: FileOrigin[], agent: string | null): FileOrigin[] =>
  files.filter((file) => isTranscript(file) && file.agent === agent).sort(compareOrigins);
