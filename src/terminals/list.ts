import { constants } from 'node:os';
import { compareText } from '../model/files.ts';
import type { HarnessState } from '../model/schema/harness.ts';
import type { Session } from '../model/schema/session.ts';
import type { Terminal, TerminalStatus } from '../model/schema/terminal.ts';

const MAX_CANDIDATES = 5;

export const isActive = (status: TerminalStatus): boolean =>
  status === 'running' || status === 'exiting' || status === 'destroying';

/** The agent-tty homes that a command looks at. A shared daemon also lists those of its other viewers. */
export interface HomeScope {
  /** With symlinks resolved. */
  home: string;
  /** Leave out the registered homes, and tmux panes. */
  onlyHome: boolean;
}

export const inHomes = (terminal: Terminal, { home, onlyHome }: HomeScope): boolean =>
  terminal.host
    ? !onlyHome
    : terminal.home === home || (!onlyHome && (terminal.registered || terminal.kind === 'tmux'));

/** The terminals of every kind. */
export const allTerminals = ({ terminals, panes }: HarnessState): Terminal[] =>
  Object.values({ ...terminals, ...panes });

/** The pane that a session runs in, as a terminal. */
export const paneTerminalOf = (state: HarnessState, session: Session | undefined): Terminal | undefined =>
  allTerminals(state).find(
    ({ id, home, host }) =>
      id === session?.pane?.id && home === session.pane.socket && host === session.pane.host,
  );

export const describeHomes = ({ home, onlyHome }: HomeScope): string =>
  onlyHome ? home : `${home} and the registered homes`;

export const newestFirst = (a: Terminal, b: Terminal): number =>
  compareText(b.created_at ?? '', a.created_at ?? '') ||
  compareText(b.id, a.id) ||
  compareText(b.home, a.home);

/** The status with how it came about, such as `exited (code 3)`. */
export function badge({ kind, status, starting, exit_code, exit_signal }: Terminal): string {
  if (kind === 'tmux' && !isActive(status)) return 'closed';
  if (starting) return 'starting';
  if (exit_signal) return `${status} (signal ${exit_signal})`;
  return exit_code === null ? status : `${status} (code ${exit_code})`;
}

export const signalName = (signal: string): string | undefined =>
  Object.entries(constants.signals).find(([, number]) => `${number}` === signal)?.[0];

/** The name of the agent whose shell calls named the terminal last. */
export const driverName = ({ driver }: Terminal): string | null =>
  driver && (driver.agent ?? (driver.agent_id ? 'agent' : 'main'));

/** The terminal with this key, or the only one whose id starts so; else why there is none. */
export function findTerminal(terminals: Record<string, Terminal>, wanted: string): Terminal | string {
  const prefix = wanted.toUpperCase();
  const matches = Object.entries(terminals).filter(([key]) => prefix && key.toUpperCase().startsWith(prefix));
  const found = matches.length === 1 ? matches[0] : matches.find(([key]) => key.length === wanted.length);
  if (found) return found[1];
  if (matches.length === 0) return `no terminal session has the id "${wanted}"`;
  const keys = matches.slice(0, MAX_CANDIDATES).map(([key]) => key);
  const more = matches.length > keys.length ? ', …' : '';
  return `"${wanted}" is ambiguous: it starts ${matches.length} ids (${keys.join(', ')}${more})`;
}
