import type { Clients, PaneReading, PaneTitles } from '../status/evidence.ts';
import type { QuotaWindow } from './facts.ts';
import type { Catalog, Skill } from './schema/catalog.ts';
import type { Polled } from './schema/harness.ts';
import type { CogneeStore, Graph, McpServer, Worktree } from './schema/polled.ts';
import type { Git } from './schema/session.ts';
import type { Terminal } from './schema/terminal.ts';

// What the polling sources send: every item that they know, each with the result of its last poll.
// A null result means that there is none yet, as after a restart, and the one before it still holds.

export type Listing = Record<string, Omit<Worktree, 'owner' | 'stale'>>;

/** A live session, as far as the status of its worktree depends on it. */
export interface GitWatch {
  /** Its worktree is that of the first of these that lies in one. */
  folders: string[];
  isBusy: boolean;
  /** When a call last began or ended, or a turn did. */
  stepMs: number;
  /** Changes with each rewind and each reversal of one, which rewrite files between two turns. */
  rewindStamp: string;
}

/** A command that was to commit: when it ran, and the starts of the hashes that it printed. */
export interface CommitAttempt {
  fromMs: number;
  toMs: number;
  hashes: string[];
  /** How many commits it was to make or replace. */
  count: number;
}

export interface Probe {
  status: 'up' | 'down' | 'stale';
  detail: string | null;
}

export interface ServerReading extends Pick<McpServer, 'name' | 'project' | 'scope' | 'transport' | 'url'> {
  /** Why it is not probed, if it is not. Its status then comes from transcripts. */
  unprobed: string | null;
  disabled: boolean;
  probe: Probe | null;
}

export interface StoreProbe extends Probe {
  /** Tells one poll from the next. */
  polledMs: number;
  nodes: number | null;
}

export interface StoreReading extends Pick<CogneeStore, 'name' | 'project' | 'url'> {
  counted: boolean;
  probe: StoreProbe | null;
}

export interface SkillUse {
  count: number;
  last_used_at: string | null;
}

export interface SkillReading extends Omit<Skill, 'uses' | 'last_used_at'> {
  /** The names under which its uses are recorded. */
  invokedAs: string[];
}

export interface Definitions extends Omit<Catalog, 'skills'> {
  skills: Record<string, SkillReading>;
}

/** What a client last handed to its status line, as `mishkan-emit statusline` saved it. */
export interface StatusLine {
  provider: string;
  savedMs: number;
  model: string | null;
  contextWindow: number | null;
  cacheExpiresMs: number | null;
  /** A figure `isFresh` if it was seen to arrive. A session's first one may be of any age. */
  windows: (QuotaWindow & { seenMs: number; isFresh: boolean })[];
}

export interface SavedStatusLine extends StatusLine {
  session: string;
  /** The key of the quota that its windows belong to. */
  account: string;
}

/** Where a client keeps a file as it was at some time. Null if the file did not exist. */
export interface Copy {
  ms: number;
  copy: string | null;
}

/** A session's files, which its client may have put back within this period. */
export interface RewindWatch {
  session: string;
  turnEndMs: number;
  fromMs: number;
  untilMs: number;
  files: { path: string; copies: Copy[] }[];
}

/** The edits of a file within this period were taken back. */
export interface Undone {
  path: string;
  fromMs: number;
  toMs: number;
}

export interface Readings extends Partial<Pick<Polled, 'terminals'>> {
  /** How many folders and databases could not be searched for sessions. */
  unlisted?: number;
  /** By the pid of the agent that runs in it. */
  panes?: Record<string, Terminal>;
  /** By the repository's git folder. */
  repositories?: Record<string, Listing | 'failed' | null>;
  /** The main worktree's root, by project. */
  repositoryRoots?: Record<string, string>;
  /** By live session. Null outside a worktree; while it is pending, the value before holds. */
  git?: Record<string, Git | 'pending' | null>;
  /** By the key of each `PaneWatch` whose process has a pane. */
  paneReadings?: Record<string, PaneReading>;
  paneTitles?: PaneTitles;
  clients?: Clients;
  restored?: (Undone & { session: string })[];
  servers?: Record<string, ServerReading>;
  stores?: Record<string, StoreReading>;
  /** By project. */
  graphs?: Record<string, Omit<Graph, 'stale'> | 'failed' | null>;
  /** Oldest first. */
  statusLines?: SavedStatusLine[];
  definitions?: Definitions;
  /** The agent's own counts; null if they cannot be read. */
  skillUsage?: Record<string, SkillUse> | null;
}
