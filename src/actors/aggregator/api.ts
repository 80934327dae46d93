import type { Batch, Cursor } from '../../state/cursors.ts';
import type { Document } from '../../model/facts.ts';
import type { FoundSession } from '../../model/files.ts';
import type { GitWatch, Readings, RewindWatch } from '../../model/readings.ts';
import type { SeenMark, UnreadPane } from '../../model/seen.ts';
import type { PaneTitles, PaneWatch, TerminalClient } from '../../status/evidence.ts';
import type { ModelTable } from '../../prices/model.ts';

/** A batch between threads. As JSON, a pool's facts pass through their reader without being rebuilt there. */
export type PackedBatch = Omit<Batch, 'facts'> & { facts: string };

/** A file to read, and what the aggregator already has of it. */
export type AssignedFile = Cursor['progress'] & { hot: boolean };

/** What the aggregator wants of one source. A source that has just started gets everything. */
export interface Assignment {
  version: number;
  /** Look at the files again now, without waiting for a watch or a rescan. */
  refresh: boolean;
  /** The folders that the held sessions started in. */
  projects: string[];
  /** By live session. */
  gitWatches: Record<string, GitWatch>;
  /** The running processes of the held sessions. */
  pids: number[];
  watches: PaneWatch[];
  rewindWatches: RewindWatch[];
  /** The clients that show sessions, whether or not it is known which. */
  terminals: TerminalClient[];
  titles: PaneTitles;
  unread: UnreadPane[];
  /** The agent-tty homes that viewers have asked for. */
  terminalHomes: string[];
  /** Files that are new or have changed since the last assignment, and files that are no longer wanted. */
  targets: AssignedFile[];
  dropped: string[];
}

/** The aggregator, as a host's link sees it over its own port. */
export interface HostFeed {
  /** Takes a `FarUpdate` as JSON. Parsed from that, its events share their shapes and short texts. */
  update(json: string): void;
}

/** The aggregator, as one source sees it over its own port. */
export interface AggregatorApi {
  /** Resolves when there is a new assignment. */
  next(): Promise<Assignment>;
  /** All that this assignment asked for has been sent. */
  settled(version: number): void;
  /** Replaces the source's list of what is wrong, for `status` and `doctor`. */
  report(problems: string[]): void;
  publish(values: Readings): void;
  seen(mark: SeenMark): void;
  found(held: FoundSession[], gone: string[]): void;
  /** Drops every session but these. */
  keepOnly(ids: string[]): void;
  models(table: ModelTable): void;
  apply(batches: PackedBatch[]): void;
  document(path: string, generation: number, document: Document): void;
  unreadable(path: string, generation: number, cause: string): void;
  replaced(path: string, generation: number): void;
}
