import { statSync } from 'node:fs';
import type { SeenMark, UnreadPane } from '../../model/seen.ts';
import { type AttachedClient, clientsOf } from '../../terminals/tmux/index.ts';
import { wasTypedInto } from './typing.ts';

export const GLANCE_EVERY_MS = 1000;
/** Nothing on disk tells of a second client, so a server that has one is asked after this many quiet checks. */
const ASK_EVERY_CHECKS = 30;

interface Server {
  clients: AttachedClient[];
  /** tmux changes its socket's mode when the first client attaches, and when the last one leaves. */
  socketChangedMs: number | undefined;
  quietChecks: number;
}

function changedMs(socket: string): number | undefined {
  return statSync(socket, { throwIfNoEntry: false })?.ctimeMs;
}

/** A client that shows the pane proves nothing by itself: its user may have left before the turn ended. */
const hasRead = (client: AttachedClient, { pane, mark }: UnreadPane): boolean =>
  client.shownPaneId === pane.id && client.touchedMs > Date.parse(mark.since);

/** Notices the user looking at the pane of an unread session. While nobody types, that takes a `stat` and no tmux. */
export class Glances {
  private unread: UnreadPane[] = [];
  private readonly servers = new Map<string, Server>();

  constructor(private readonly onSeen: (mark: SeenMark) => Promise<void>) {}

  watch(unread: UnreadPane[]): void {
    this.unread = unread;
    for (const socket of this.servers.keys())
      if (!unread.some(({ pane }) => pane.socket === socket)) this.servers.delete(socket);
  }

  async check(isForced = false): Promise<void> {
    const sockets = [...new Set(this.unread.map(({ pane }) => pane.socket))];
    await Promise.all(sockets.map((socket) => (isForced || this.isDue(socket)) && this.ask(socket)));
  }

  private isDue(socket: string): boolean {
    const server = this.servers.get(socket);
    if (!server || server.socketChangedMs !== changedMs(socket)) return true;
    if (server.clients.length === 0) return false;
    return ++server.quietChecks >= ASK_EVERY_CHECKS || server.clients.some(({ tty }) => wasTypedInto(tty));
  }

  private async ask(socket: string): Promise<void> {
    const socketChangedMs = changedMs(socket);
    const clients = await clientsOf(socket);
    // A server that did not answer is asked again at the next check.
    if (!clients) return void this.servers.delete(socket);
    this.servers.set(socket, { clients, socketChangedMs, quietChecks: 0 });
    const read = this.unread.filter(
      (unread) => unread.pane.socket === socket && clients.some((client) => hasRead(client, unread)),
    );
    await Promise.all(read.map(({ mark }) => this.onSeen(mark)));
  }
}
