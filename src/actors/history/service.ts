import type { Remote } from 'comlink';
import { entryOf } from '../../model/collections.ts';
import type { Peer } from '../../protocol/peer.ts';
import type { Actor } from '../../supervisor/actor.ts';
import type { HistoryApi } from '../workers/history.ts';

/** Long enough to read a transcript of gigabytes on a busy machine. A hang is the watchdog's to find. */
const CALL_MS = 600_000;

/** The main thread's side of the `history` service. It tells the clients apart, and ends the work of one that has gone. */
export class HistoryService {
  private readonly clients = new Map<Peer, number>();
  private lastClient = 0;

  constructor(private readonly actor: Actor) {}

  ask<T>(peer: Peer, invoke: (api: Remote<HistoryApi>, client: number) => Promise<T>): Promise<T> {
    const client = entryOf(this.clients, peer, () => ++this.lastClient);
    return this.actor.call<HistoryApi, T>(CALL_MS, (api) => invoke(api, client));
  }

  /** It does not start the service just to stop it. */
  stop(peer: Peer): void {
    if (this.clients.has(peer) && this.actor.health.state !== 'idle')
      this.ask(peer, (api, client) => api.stop(client)).catch(() => {});
    this.clients.delete(peer);
  }
}
