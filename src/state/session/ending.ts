import type { Ending } from '../../model/schema/history.ts';
import { contextOf } from './context.ts';
import { outcomeOf } from './outcome.ts';
import type { SessionFacts } from './session-facts.ts';
import type { TurnPhase } from './turn.ts';

const STATES: Record<TurnPhase, Ending['state']> = {
  none: 'idle',
  open: 'unfinished',
  answered: 'done',
  done: 'done',
  interrupted: 'interrupted',
  failed: 'failed',
};

/** How a session that no client has open has ended, and what it has left behind. */
export function endingOf(facts: SessionFacts): Ending {
  // At the end of time, every rule that waits for a silence has fired.
  const context = contextOf(facts, { cwd: null, isComplete: true }, Infinity);
  const outcome = outcomeOf(context);
  if (context.attention?.kind === 'died') return { state: 'died', outcome };
  return { state: outcome.asks ? 'asks' : STATES[facts.mains.at(-1)?.turn.phase ?? 'none'], outcome };
}
