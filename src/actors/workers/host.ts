import { once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import pLimit from 'p-limit';
import type { HostEntry } from '../../hosts/entries.ts';
import type { Wishes } from '../../hosts/far-daemon.ts';
import type { FarScreenUpdate } from '../../hosts/far-screen.ts';
import { CHECK_MS, Link } from '../../hosts/link.ts';
import type { FarUpdate } from '../../model/far.ts';
import type { Host } from '../../model/schema/host.ts';
import type { Request } from '../../protocol/requests.ts';
import type { ActorContext } from '../../supervisor/context.ts';
import { connectTo } from '../../supervisor/rpc.ts';
import type { Config } from '../config.ts';
import type { HostFeed } from '../aggregator/api.ts';

/**
 * The hosts of a thread pass on their snapshots one by one. The allocator keeps what messages have once taken: with 20
 * full ones on their way together, an idle daemon stays 25 MB larger.
 */
const inTurn = pLimit(1);

export interface HostArgs extends Pick<Config, 'since' | 'pollScale'> {
  entry: HostEntry;
  known: Host;
  port: MessagePort;
}

/** The main thread, as a host's actor calls it. */
export interface ScreenTaker {
  screen(channel: number, update: FarScreenUpdate): void;
}

/** The source of one other machine's sessions. */
export default function start(actor: ActorContext<HostArgs, ScreenTaker>) {
  const { port, ...options } = actor.args;
  const aggregator = connectTo<HostFeed>(port);
  // A call over a port that has closed never settles, and would keep its turn.
  const stopped = once(actor.signal, 'abort').then(() => {});
  const send = (update: FarUpdate): Promise<void> => aggregator.update(JSON.stringify(update));
  const link = new Link({
    ...options,
    signal: actor.signal,
    publish: (update) =>
      update.isWhole ? inTurn(() => Promise.race([send(update), stopped])) : send(update),
    screen: (channel, update) => actor.host.screen(channel, update),
  });
  actor.signal.addEventListener('abort', () => port.close());
  actor.every(CHECK_MS, () => link.check());
  void link.run();
  return {
    sync: () => link.sync(),
    retry: () => link.retry(),
    forward: (request: Request) => link.forward(request),
    setWishes: (wishes: Wishes) => link.setWishes(wishes),
  };
}

export type HostApi = ReturnType<typeof start>;
