import { pathText, summary } from '../../formats/text.ts';
import type { Process } from '../../os/system.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { formatOf, parseRows } from './command.ts';

const VARIABLES = [
  'pid',
  'pane_id',
  'pane_pid',
  'pane_tty',
  'pane_dead',
  'pane_width',
  'pane_height',
  'window_activity',
  'pane_index',
  'window_panes',
  'window_index',
  'session_name',
  'pane_title',
  'pane_current_command',
  'pane_current_path',
] as const;

export const LIST_PANES = ['list-panes', '-a', '-F', formatOf(VARIABLES)];

export interface ListedPane {
  /** Of the process that tmux started in it. */
  pid: number;
  tty: string;
  title: string;
  /** The last output of any pane of its window, rounded down to the second. */
  activityMs: number;
  /** It is its window's only pane. */
  isAlone: boolean;
  terminal: Terminal;
}

/** Dead panes, which `remain-on-exit` keeps, are left out: their pid and tty may be another's by now. */
export function parsePanes(socket: string, output: string): ListedPane[] {
  return parseRows(VARIABLES, output)
    .filter((row) => row.pane_dead === '0')
    .map((row) => ({
      pid: Number(row.pane_pid),
      tty: row.pane_tty,
      title: row.pane_title,
      activityMs: 1000 * Number(row.window_activity),
      isAlone: row.window_panes === '1',
      terminal: {
        kind: 'tmux',
        id: row.pane_id,
        home: socket,
        server_pid: Number(row.pid),
        registered: false,
        status: 'running',
        starting: false,
        name: `${summary(row.session_name, 100) ?? ''}:${row.window_index}${row.window_panes === '1' ? '' : `.${row.pane_index}`}`,
        command: summary(row.pane_current_command),
        cwd: pathText(row.pane_current_path),
        cols: Number(row.pane_width),
        rows: Number(row.pane_height),
        created_at: null,
        exit_code: null,
        exit_signal: null,
        failure: null,
        driver: null,
      },
    }));
}

/**
 * The pane that a process runs in, given the process and its ancestors. Pane ids repeat across servers and
 * restarts, so only a pid or a tty is proof. The nearest match wins, as one tmux may run inside another.
 */
export function paneOf(chain: Process[], panes: ListedPane[]): ListedPane | null {
  for (const { pid, tty } of chain) {
    const found = panes.find((pane) => pane.pid === pid || pane.tty === tty);
    if (found) return found;
  }
  return null;
}
