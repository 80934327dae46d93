import type { Outcome } from '../../model/schema/session.ts';
import type { SessionContext } from './context.ts';
import { backgroundCommandsOf } from './tasks.ts';

export function outcomeOf({ facts, status, abandonedBeforeMs }: SessionContext): Outcome {
  const isOver = status === 'idle' || status === 'ended';
  return {
    asks: false,
    interrupted: isOver && facts.mains.at(-1)?.turn.phase === 'interrupted',
    tests: null,
    commits: 0,
    pull_request: null,
    pending: backgroundCommandsOf(facts, abandonedBeforeMs).length,
  };
}
