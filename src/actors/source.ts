import type { MessagePort } from 'node:worker_threads';
import type { Remote } from 'comlink';
import { connectTo } from '../supervisor/rpc.ts';
import { type ActorContext, runActor } from '../supervisor/worker.ts';
import type { Config } from './config.ts';
import type { Hub, Orders } from './hub.ts';

export interface SourceArgs {
  config: Config;
  port: MessagePort;
}

export interface SourceContext {
  config: Config;
  hub: Remote<Hub>;
  actor: ActorContext<SourceArgs>;
}

/** Takes new orders, and resolves once what they ask for has been sent. Calls may overlap. */
export type Obey = (orders: Orders) => void | Promise<void>;

async function serve(hub: Remote<Hub>, obey: Obey): Promise<never> {
  let earlier: Promise<unknown> = Promise.resolve();
  for (;;) {
    const orders = await hub.next();
    earlier = Promise.all([earlier, obey(orders)]).then(() => void hub.settled(orders.version));
  }
}

/** Makes this worker thread a source. Its first orders come at once. */
export function runSource(start: (context: SourceContext) => Obey): void {
  runActor<SourceArgs>((actor) => {
    const hub = connectTo<Hub>(actor.args.port);
    void serve(hub, start({ config: actor.args.config, hub, actor }));
  });
}
