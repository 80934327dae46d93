// Moves the user's own tmux client. This is the only place where a tmux server is changed, and only on request.
import { shellWord } from '../../formats/shell.ts';
import { orUnknown, ProcessTable } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import type { Pane } from '../../model/schema/session.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { formatOf, parseRows, tmux } from './command.ts';
import { LIST_PANES, paneOf, parsePanes } from './panes.ts';
import { parseTmuxVariable } from './servers.ts';

const VARIABLES = ['client_activity', 'session_id', 'pane_id', 'client_name'] as const;

/** The tmux client that this process is shown in or was started from. */
export class TmuxClient {
  private constructor(
    readonly socket: string,
    private readonly name: string,
    /** The pane that it shows. */
    readonly paneId: string,
  ) {}

  /** The user's client, or why there is none. */
  static async find(env: NodeJS.ProcessEnv): Promise<TmuxClient | string> {
    const own = parseTmuxVariable(env.TMUX);
    if (!own) return 'you are not in tmux';
    const result = await tmux(own.socket, ['list-clients', '-F', formatOf(VARIABLES)]);
    if (result.status !== 'ok') return result.cause;
    // A popup or a key binding has no pane of its own, but $TMUX names its session.
    const closeness = (row: Record<(typeof VARIABLES)[number], string>): number =>
      2 * Number(row.pane_id === env.TMUX_PANE) + Number(row.session_id === own.session);
    const [best] = parseRows(VARIABLES, result.output).sort(
      (a, b) => closeness(b) - closeness(a) || Number(b.client_activity) - Number(a.client_activity),
    );
    return best
      ? new TmuxClient(own.socket, best.client_name, best.pane_id)
      : 'no client is attached to this tmux';
  }

  /** The processes whose terminal is a pane of this server, each with that pane. None if that cannot be told. */
  async processesInPanes(): Promise<(Process & { pane: Terminal })[]> {
    const [listed, table] = await Promise.all([
      tmux(this.socket, LIST_PANES),
      orUnknown(ProcessTable.look(0)),
    ]);
    const panes = listed.status === 'ok' ? parsePanes(this.socket, listed.output) : [];
    const byTty = new Map(panes.map(({ tty, terminal }) => [tty, terminal]));
    return (table?.all ?? []).flatMap((found) => {
      const pane = byTty.get(found.tty ?? '');
      return pane ? { ...found, pane } : [];
    });
  }

  /**
   * Shows the pane that a process runs in. It is looked up afresh, as the id in the state may be another pane's
   * by now. A string says why it cannot be shown.
   */
  async showPaneOf(pid: number): Promise<{ moved: boolean; fromPopup: boolean } | string> {
    const [listed, table] = await Promise.all([
      tmux(this.socket, LIST_PANES),
      orUnknown(ProcessTable.look(0)),
    ]);
    if (!table) return 'the processes could not be listed';
    if (listed.status !== 'ok') return listed.cause;
    const panes = parsePanes(this.socket, listed.output);
    const target = paneOf(table.ancestry(pid), panes)?.terminal;
    if (!target) return 'it has left its pane';
    // A popup is in tmux, but in none of its panes.
    const fromPopup = !paneOf(table.ancestry(process.pid), panes);
    if (target.id === this.paneId) return { moved: false, fromPopup };
    const switched = await tmux(this.socket, ['switch-client', '-c', this.name, '-t', target.id]);
    return switched.status === 'ok' ? { moved: true, fromPopup } : switched.cause;
  }
}

/** For the user to run where no client of that server can be moved. */
export const attachCommand = ({ socket, id }: Pane): string => `tmux -S ${shellWord(socket)} attach -t ${id}`;
