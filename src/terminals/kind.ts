// What a kind of terminal provides, in a folder of its own. The list, the projection and the keys are shared.
import type { LogState, ScreenPatch } from '../model/schema/screen.ts';
import type { Terminal } from '../model/schema/terminal.ts';

/** A plain name or a pane's `%3`, so that an id cannot lead out of its home when it is used in a path. */
export const TERMINAL_ID = /^(?:[A-Za-z\d][\w.-]{0,99}|%\d{1,10})$/;

/** What tells one terminal from every other. */
export type TerminalAddress = Pick<Terminal, 'host' | 'kind' | 'home' | 'id' | 'server_pid'>;

/** Finds the terminals of one kind. `Query` says where to look. */
export interface TerminalLister<Query> {
  /** Looks again, and tells whether anything may have changed. A scan that is not thorough may trust its caches. */
  scan(query: Query, thorough: boolean): boolean | Promise<boolean>;
  readonly terminals: Record<string, Terminal>;
  readonly problems: string[];
}

export interface ScreenUpdate {
  log: LogState;
  /** The rows that changed. Null if none did, or if there is no screen to show yet. */
  patch: ScreenPatch | null;
}

/** A follower waits for this before it makes its next update. */
export type Publish = (update: ScreenUpdate) => void | Promise<void>;

/** Publishes one terminal's screen until the signal is aborted or no more can come. It rejects on a fault, to be restarted. */
export interface TerminalFollower {
  run(signal: AbortSignal): Promise<void>;
}
