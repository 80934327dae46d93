import type { BusEvent } from '../formats/bus/event-line.ts';
import type { Json } from '../formats/json.ts';
import type { LineParser } from '../formats/logs.ts';
import type { StatusLineInput } from '../formats/status-line.ts';
import type { Finding } from '../search/findings.ts';
import type { Sought } from '../search/sieve.ts';
import type { Queries } from '../sqlite/sql.ts';
import type { Document } from '../model/facts.ts';
import type { FileKind, FileOrigin, FileRole, SessionFile } from '../model/files.ts';
import type { DetailIndex } from '../state/session/detail-index.ts';
import type { ProcessTable } from '../os/processes.ts';
import type { Process } from '../os/system.ts';
import type { Client, PaneTitles, Sighting } from '../status/evidence.ts';
import type { ScreenRules } from '../status/screen.ts';
import type { FolderLister } from '../tail/folder-lister.ts';
import type { Marker } from '../tail/marker.ts';
import type { DetailReader } from './detail.ts';
import type { Said, Texts } from './said.ts';
import type { Setup } from './setup.ts';

/** A product's folders and files by name, resolved once by the command. */
export type Paths = Record<string, string> & { root: string };

/** One agent product. Its larger parts load on first use, so that each thread holds only those that it runs. */
export interface Provider<P extends Paths = Paths> {
  id: string;
  /** What people call it. */
  name: string;
  /** The environment variable that moves its root. */
  variable: string;
  locate(home: string, env: NodeJS.ProcessEnv, flags: { projectsDir?: string }): P;
  /** The paths of each root, where its variable may name several. Each gets a finder and a setup of its own. */
  eachRoot?(paths: P): P[];
  /** The folders that `doctor` looks for, and what to do if one is absent. */
  checks(paths: P): { name: string; path: string; needed: boolean; remedy: string }[];
  finder(paths: P, lister: FolderLister): Promise<SessionFinder>;
  stores: Partial<Record<FileKind, () => Promise<Store>>>;
  /** The command that resumes a session, in its folder. */
  resumeArgs(session: string): string[];
  /** The one that resumes it in the current folder. Absent if the client finds a session only from its own. */
  resumeElsewhereArgs?(session: string): string[];
  /** The environment in which a client finds this transcript. Without it, `variable` is set to the root. */
  resumeVariables?(paths: P, transcript: string | null): Record<string, string>;
  /** Without it, its panes are never read. */
  screen?: ScreenRules;
  hooks?: Hooks<P>;
  /** Without it, a session's detail has only what the state knows. */
  detail?(paths: P, index: DetailIndex): Promise<DetailReader>;
  setup?(paths: P): Promise<Setup>;
  /** For a product that keeps SQLite databases. Its other parts run these through `sqliteClient`. */
  queries?(): Promise<Queries>;
}

/** A place is any string from which the finder can list a session's files again, such as a path. */
export interface Location {
  session: string;
  place: string;
}

export interface Contents {
  files: SessionFile[];
  /** The folders in which more of the session's files may appear. The first is the one that holds its neighbours too. */
  folders: string[];
}

/** Says which sessions are on disk. A child session's files are given as its parent's, with `agent` set. */
export interface SessionFinder {
  /** These are always watched. The list may change, as with the date. */
  folders: string[];
  /** Every session. One that is in several places comes once for each. */
  list(): Iterable<Location & Contents>;
  contentsAt(place: string): Contents;
  /** Whose a path is, if it is any session's. */
  locate(path: string): Location | null;
  /** Whether new sessions appear in this folder, or folders of them. */
  holdsSessions(folder: string): boolean;
  /** Set by whoever loads it, if its root is not its product's first: the key of that root's quota. */
  account?: string;
  processes?: Processes;
  /** What it has found and cannot read, such as a newer format. */
  problems?: string[];
  /** For a finder that answers from what it last read, as of a database. Runs before `list`, and never rejects. */
  refresh?(): Promise<void>;
  /** The daemon calls this once. From then on the finder itself tells which sessions changed, if only its `problems` did. */
  listen?(onChange: (changed: Location[]) => void): void;
}

export interface Look {
  /** It is looked at only if a product asks. */
  table(): Promise<ProcessTable>;
  /** A client may have begun, or opened a session, since the last look. */
  isFresh: boolean;
  /** That, or the `folder` has changed. */
  hasChanged: boolean;
  /** It is fresh, or one of the few routine looks at which to search the table for clients that write no file. */
  isSearch: boolean;
  /** For a product whose `screen` has a `sessionTitle`. */
  titles: PaneTitles;
}

export interface Seen {
  /** Whether every running client would be found, so that a session without a process has ended. */
  isComplete: boolean;
  /** Those that are to be paired with sessions. */
  clients: Client[];
  sessions: Map<string, Sighting>;
}

/** Gives the evidence of which sessions are open, from a registry or from the process table. It decides nothing. */
export interface Processes {
  /** Names the product of a session that has no file yet. */
  provider: string;
  /** Set by whoever loads it: whether a client keeps its sessions in this root. The table shows it no others. */
  isOwn?(found: Process): Promise<boolean>;
  /** Its registry also tells of the clients in other containers and on other machines that share the root. */
  seesElsewhere?: true;
  /** A change in this folder is worth a look at once. */
  folder?: string;
  /** The files that running clients rewrite. */
  files?: string[];
  problems?: string[];
  /** Runs every two seconds, and when files change. May throw `LookFailed`. */
  look(how: Look): Promise<Seen>;
  /** Where a running session is or will be. Unless it `isFound` already, a search may be needed. */
  placesOf(session: string, isFound: boolean): string[];
}

export type Store = LogStore | DocumentStore;

/** Appended JSON lines. */
export interface LogStore extends Texts {
  /**
   * With `usageOnly`, a parser may leave out all but its facts about places, requests, final counts and titles.
   * With `shown`, its facts are for a person to read, and its requests are not counted. If that `skipsAhead`, it gets
   * the log's first line and then those from some later one on.
   */
  parser(file: FileRole, usageOnly?: boolean, shown?: { skipsAhead: boolean }): LineParser;
  /** Its parser carries state, so one parser gets every line in order. Other logs are read in parts, newest first. */
  needsStart?: true;
  /**
   * Found in every line that holds usage or a title, or state that such a line needs. `usage` and `sessions` parse
   * little more than these lines and a file's first and last. It only selects: the parser says what a line is.
   */
  usageMarker?: Marker;
}

/** A file that is rewritten, or one session's rows of a database. It is read again whenever its stamp changes. */
export interface DocumentStore {
  /** Null if it is not there. Throws a `BadRecord` if it cannot be used. `usageOnly` is as for a log's parser. */
  read(file: SessionFile, usageOnly?: boolean): Document | null | Promise<Document | null>;
  /** For a database, whose every opening costs: what `read` gives with `usageOnly`, of any of these files. Never rejects. */
  usageOf?(files: SessionFile[]): Promise<Map<SessionFile, Document>>;
  /**
   * For a transcript that mostly grows. The daemon then reads it with this, which gives the whole at first, and later
   * additions or null for no change.
   */
  follower?(): (file: SessionFile) => Promise<Document | null>;
  /** What the user typed in a `whole_transcript`. The first is its label. */
  promptTexts?(file: FileOrigin, needsFirstOnly?: boolean): string[] | Promise<string[]>;
  /** A `whole_transcript`'s facts with their texts, in order and in batches. It may leave out those before `from`. */
  said?(file: FileOrigin, from?: number): AsyncIterable<Said[]>;
  /** For a database, whose rows are best searched where they lie, and many at once: what each file has, or its fault. */
  search?(files: SessionFile[], sought: Sought): Promise<Map<SessionFile, Finding[] | Error>>;
  /** An offset past all its facts, for one whose `said` starts at `from` without reading what lies before. */
  endOf?(file: FileOrigin): Promise<number>;
}

export interface Hooks<P> {
  settingsPath(paths: P): string;
  /** Its file must be named hook-payload.ts, which is all that `mishkan-emit hook` bundles of a provider. */
  payloads(): Promise<HookPayloads>;
  /** What runs a command, where that is not written as for Claude Code. */
  entry?(command: string): Json;
  /** Whether the product reads a settings file that has comments. */
  allowsComments?: boolean;
  /** For a product whose settings hold a `statusLine` command: what that command's stdin tells. */
  statusLineOf?(payload: Json): StatusLineInput;
  /** The events that must not be registered, because the user's client would or might reject them. */
  unknown?(paths: P): Promise<UnknownHooks>;
  /** What the user still has to do. */
  afterInstall?: string;
}

export interface UnknownHooks {
  events: string[];
  /** Its name and version; null if that cannot be told. */
  client: string | null;
}

export interface HookPayloads {
  /** The hooks that have a meaning on the bus. */
  hookNames(): string[];
  /** Who acted and where, as any payload tells. */
  originOf(payload: Json): Omit<BusEvent, 'type' | 'outcome' | 'payload'>;
  eventsOfHook(payload: Json): BusEvent[];
}
