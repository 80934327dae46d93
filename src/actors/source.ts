import type { MessagePort } from 'node:worker_threads';
import type { Remote } from 'comlink';
import { connectTo } from '../supervisor/rpc.ts';
import type { ActorContext, StartActor } from '../supervisor/context.ts';
import type { Config } from './config.ts';
import type { AggregatorApi, Assignment } from './aggregator/api.ts';
import { ReadingsSender } from './polling/readings-sender.ts';

export interface SourceArgs {
  config: Config;
  port: MessagePort;
}

export interface SourceContext {
  config: Config;
  aggregator: Remote<AggregatorApi>;
  sender: ReadingsSender;
  actor: ActorContext<SourceArgs>;
  /** Repeats `work` from the first assignment on. Before that it would find nothing, and publish that all has gone. */
  pollEvery(periodMs: number, work: () => unknown): void;
}

/** Takes a new assignment, and resolves once what it asks for has been sent. Calls may overlap. */
export type OnAssignment = (assignment: Assignment) => void | Promise<void>;

async function serve(aggregator: Remote<AggregatorApi>, onAssignment: OnAssignment): Promise<never> {
  let earlier: Promise<unknown> = Promise.resolve();
  for (;;) {
    const assignment = await aggregator.next();
    earlier = Promise.all([earlier, onAssignment(assignment)]).then(
      () => void aggregator.settled(assignment.version),
    );
  }
}

/** The actor of a source. Its first assignment comes at once. */
export function sourceActor(
  start: (context: SourceContext) => OnAssignment | Promise<OnAssignment>,
): StartActor<SourceArgs> {
  return async (actor) => {
    const { config, port } = actor.args;
    const aggregator = connectTo<AggregatorApi>(port);
    actor.signal.addEventListener('abort', () => port.close());
    let isAssigned = false;
    const onAssignment = await start({
      config,
      aggregator,
      sender: new ReadingsSender(aggregator),
      actor,
      pollEvery: (periodMs, work) => actor.every(periodMs * config.pollScale, () => isAssigned && work()),
    });
    void serve(aggregator, (assignment) => {
      isAssigned = true;
      return onAssignment(assignment);
    });
  };
}
