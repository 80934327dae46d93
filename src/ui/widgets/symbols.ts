import { groupOf, type SessionGroup } from '../../model/counts.ts';
import type { Event } from '../../model/schema/event.ts';
import type { ServiceStatus } from '../../model/schema/polled.ts';
import type { RunStatus, Session } from '../../model/schema/session.ts';
import type { AgentEntry } from '../model/agents.ts';
import { stateWord } from '../model/state-word.ts';
import { type Line, line, look, type Span } from '../paint/line.ts';

export const SYMBOL = {
  running: look.running('●'),
  chosen: look.running('◉'),
  idle: look.dim('○'),
  waiting: look.warn('⏸'),
  done: look.done('✓'),
  failed: look.error('✗'),
  asks: look.warn('?'),
  pending: look.running('◌'),
  stopped: look.warn('⊘'),
  ended: look.faint('■'),
  stale: look.warn('⟳'),
  unknown: look.dim('?'),
  guess: look.warn('~'),
  unread: look.info('•'),
  warning: look.warn('⚠'),
  worktree: look.info('⑂'),
  shared: look.dim('⇄'),
  terminal: look.info('▣'),
  workflow: look.workflow('║'),
  skill: look.info('⚡'),
};

export const LEGEND: [Line, string][] = [
  [[SYMBOL.running], 'Running'],
  [[SYMBOL.chosen], 'Running, and selected'],
  [[SYMBOL.waiting], 'Waiting on you, or at a barrier'],
  [[SYMBOL.idle], 'Idle, queued, or not started yet'],
  [[SYMBOL.done], 'Completed'],
  [[SYMBOL.asks], 'Its reply ends with a question'],
  [[SYMBOL.pending], 'Done, but background work goes on'],
  [[SYMBOL.failed], 'Failed, or down'],
  [[SYMBOL.stopped], 'Denied, interrupted or unfinished'],
  [[SYMBOL.ended], 'Ended session'],
  [[SYMBOL.guess], 'Status guessed from recent writes'],
  [[SYMBOL.unread], 'Finished or failed, and not yet read'],
  [[SYMBOL.warning], 'Has a warning'],
  [[SYMBOL.worktree], 'The branch of an added worktree'],
  [[SYMBOL.shared], 'Others work in that worktree too'],
  [[look.running('+2')], 'Running subagents without a row'],
  [[SYMBOL.stale], 'Stale: the last value is shown'],
  [[SYMBOL.terminal], 'Drives a terminal; s shows it'],
  [[SYMBOL.workflow], 'Running workflow'],
  [[SYMBOL.skill], 'Skill invoked just now'],
  [[look.alarm('!')], 'Errors that you have not seen'],
  [[SYMBOL.unknown], 'Not known'],
  [[look.dim('+?')], 'Cost leaves out an unpriced model'],
];

const RUN_SYMBOL: Record<RunStatus, Span> = {
  running: SYMBOL.running,
  completed: SYMBOL.done,
  failed: SYMBOL.failed,
  unfinished: SYMBOL.stopped,
};

/** What ran when its host was last heard may have ended since. */
export const runSymbol = (status: RunStatus, { stale }: Pick<Session, 'stale'>): Span =>
  stale && status === 'running' ? SYMBOL.stale : RUN_SYMBOL[status];

const SESSION_SYMBOL: Record<SessionGroup, Span> = {
  failed: SYMBOL.failed,
  done: SYMBOL.done,
  busy: SYMBOL.running,
  waiting: SYMBOL.waiting,
  idle: SYMBOL.idle,
  stale: SYMBOL.stale,
  ended: SYMBOL.ended,
};

const ENDING_SYMBOL: Record<string, Span> = {
  asks: SYMBOL.asks,
  pending: SYMBOL.pending,
  interrupted: SYMBOL.stopped,
};

const sessionSymbol = (session: Session): Span =>
  ENDING_SYMBOL[stateWord(session)] ?? SESSION_SYMBOL[groupOf(session)];

export const OUTCOME_SYMBOL: Record<NonNullable<Event['outcome']>, Span> = {
  started: SYMBOL.running,
  completed: SYMBOL.done,
  errored: SYMBOL.failed,
  blocked: SYMBOL.stopped,
};

export const SERVICE_SYMBOL: Record<ServiceStatus, Span> = {
  up: look.done('●'),
  down: SYMBOL.failed,
  stale: SYMBOL.stale,
  unknown: SYMBOL.unknown,
};

export function serviceBadge(status: ServiceStatus): Line {
  const symbol = SERVICE_SYMBOL[status];
  const word = status === 'unknown' ? status : status.toUpperCase();
  return line(symbol, { text: ` ${word}`, width: word.length + 1, style: symbol.style });
}

/** Two cells: the state, and whether it is a guess. */
export function agentSymbol({ session, agent }: AgentEntry, selected = false): Line {
  const asks = !session.stale && agent?.status === 'running' && agent.current_tool?.state === 'waiting';
  const symbol = asks ? SYMBOL.waiting : agent ? runSymbol(agent.status, session) : sessionSymbol(session);
  const guessed = !agent && session.status_guessed && session.status !== 'ended' && !session.stale;
  return line(selected && symbol === SYMBOL.running ? SYMBOL.chosen : symbol, guessed ? SYMBOL.guess : ' ');
}
