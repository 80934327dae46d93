import type { ActorContext } from '../../supervisor/context.ts';
import { Aggregator, type AggregatorArgs, type AggregatorHost } from '../aggregator/aggregator.ts';

const TICK_MS = 5000;

export default function start(actor: ActorContext<AggregatorArgs, AggregatorHost>): Aggregator {
  const aggregator = new Aggregator(actor.args, actor.host);
  actor.every(TICK_MS * actor.args.config.pollScale, () => aggregator.tick());
  return aggregator;
}
