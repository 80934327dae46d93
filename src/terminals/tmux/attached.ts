import { formatOf, parseRows, tmux } from './command.ts';

const VARIABLES = [
  'pane_id',
  'pane_mode',
  'client_flags',
  'focus-events',
  'client_activity',
  'client_tty',
  'client_termname',
] as const;

/** The modes that leave a pane's own text on the screen. The others, such as the tree of windows, cover it. */
const SHOWING_MODES = ['', 'copy-mode'];

export interface AttachedClient {
  /** Its active pane. Null if the user cannot be looking at that. */
  shownPaneId: string | null;
  /** When it attached or last had input, rounded down to the second. */
  touchedMs: number;
  /** Empty if it has none. */
  tty: string;
  term: string;
}

/** A server's clients. Null if it does not answer. */
export async function clientsOf(socket: string): Promise<AttachedClient[] | null> {
  const result = await tmux(socket, ['list-clients', '-F', formatOf(VARIABLES)]);
  if (result.status !== 'ok') return result.status === 'failed' ? null : [];
  return parseRows(VARIABLES, result.output).map((row) => {
    const flags = row.client_flags.split(',');
    // Only with `focus-events` does tmux know that a client's window is in the back.
    const isInFront = row['focus-events'] !== '1' || flags.includes('focused');
    // A client with no terminal is a program that drives tmux.
    const isOnScreen = row.client_tty !== '' && !flags.includes('suspended');
    return {
      shownPaneId: isInFront && isOnScreen && SHOWING_MODES.includes(row.pane_mode) ? row.pane_id : null,
      touchedMs: 1000 * Number(row.client_activity),
      tty: row.client_tty,
      term: row.client_termname,
    };
  });
}
