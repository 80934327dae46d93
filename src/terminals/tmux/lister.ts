import { orUnknown, ProcessTable, system } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import type { TerminalLister } from '../kind.ts';
import { tmux, type TmuxResult } from './command.ts';
import { LIST_PANES, type ListedPane, paneOf, parsePanes } from './panes.ts';
import { captureArgs, type PaneScreen, parseCaptures } from './screens.ts';
import { findServers, type TmuxConfig } from './servers.ts';

const MAX_SERVERS = 32;

/** Runs a call to one server under a deadline. Null if the deadline was missed. */
export type WithDeadline = (
  socket: string,
  call: (signal: AbortSignal) => Promise<TmuxResult>,
) => Promise<TmuxResult | null>;

interface Server {
  panes: ListedPane[];
  /** False if the last call failed, and `panes` are from before it. */
  answered: boolean;
  problem: string | null;
}

/** Finds the panes that the given processes run in. Its terminals are keyed by the pids of those processes. */
export class TmuxLister implements TerminalLister<number[]> {
  terminals: Record<string, Terminal> = {};
  /** The pane of each process. */
  panes = new Map<number, ListedPane>();
  /** By socket. Between thorough scans, only those that hold one of the processes or have failed to say. */
  servers = new Map<string, Server>();
  private chains = new Map<number, Process[]>();
  private excess: string[] = [];

  constructor(
    private readonly config: TmuxConfig,
    private readonly withDeadline: WithDeadline,
  ) {}

  get problems(): string[] {
    return [...this.excess, ...[...this.servers.values()].flatMap(({ problem }) => problem ?? [])];
  }

  /** Only a thorough scan looks at processes and for servers. Any scan notices a pane that was moved or closed. */
  async scan(pids: number[], thorough: boolean): Promise<boolean> {
    const sockets = thorough ? await this.discover(pids) : [...this.servers.keys()];
    const servers = await Promise.all(
      sockets.map(async (socket) => [socket, await this.list(socket)] as const),
    );
    const panes = servers.flatMap(([, server]) => server.panes);
    this.terminals = {};
    this.panes = new Map();
    for (const [pid, chain] of this.chains) {
      const pane = paneOf(chain, panes);
      if (!pane) continue;
      this.terminals[pid] = pane.terminal;
      this.panes.set(pid, pane);
    }
    const inUse = new Set(Object.values(this.terminals).map(({ home }) => home));
    this.servers = new Map(servers.filter(([socket, { answered }]) => inUse.has(socket) || !answered));
    return thorough || sockets.length > 0;
  }

  /** The screens of some of a server's panes, by pane id, with one call. Empty if the server does not answer. */
  async capture(socket: string, ids: string[]): Promise<Map<string, PaneScreen>> {
    const result = await this.withDeadline(socket, (signal) => tmux(socket, captureArgs(ids), signal));
    if (result?.status !== 'gone' || ids.length === 1)
      return parseCaptures(result?.status === 'ok' ? result.output : '');
    // One pane that has closed fails the whole call.
    const halves = [ids.slice(0, ids.length / 2), ids.slice(ids.length / 2)];
    const screens = await Promise.all(halves.map((half) => this.capture(socket, half)));
    return new Map(screens.flatMap((some) => [...some]));
  }

  private async discover(pids: number[]): Promise<string[]> {
    const table = pids.length > 0 ? await orUnknown(ProcessTable.look(0)) : null;
    this.chains = new Map(pids.map((pid) => [pid, table?.ancestry(pid) ?? this.chains.get(pid) ?? []]));
    this.excess = [];
    if (pids.length === 0) return [];
    const environments = await Promise.all(pids.map((pid) => orUnknown(system.environmentOf(pid))));
    const variables = [...environments.map((each) => each?.variables.TMUX), this.config.variable];
    const sockets = await findServers(this.config.socketDir, variables);
    if (sockets.length > MAX_SERVERS)
      this.excess = [`only ${MAX_SERVERS} of ${sockets.length} tmux servers are asked`];
    return sockets.slice(0, MAX_SERVERS);
  }

  private async list(socket: string): Promise<Server> {
    const result = await this.withDeadline(socket, (signal) => tmux(socket, LIST_PANES, signal));
    if (result && result.status !== 'failed') {
      const panes = result.status === 'ok' ? parsePanes(socket, result.output) : [];
      return { panes, answered: true, problem: null };
    }
    const panes = this.servers.get(socket)?.panes ?? [];
    return { panes, answered: false, problem: result && `${socket}: ${result.cause}` };
  }
}
