import { badge } from '../../terminals/list.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { type Line, look, type Span } from '../paint/line.ts';

const MARKS = {
  running: { symbol: '●', paint: look.running, meaning: 'running' },
  changing: { symbol: '◐', paint: look.warn, meaning: 'starting, exiting or being destroyed' },
  done: { symbol: '✓', paint: look.done, meaning: 'exited with code 0' },
  failed: { symbol: '✗', paint: look.error, meaning: 'nonzero code, signal or dead host' },
  destroyed: { symbol: '○', paint: look.dim, meaning: 'destroyed, or a closed pane' },
};

function markOf({ kind, status, starting, exit_code, exit_signal }: Terminal): (typeof MARKS)['done'] {
  if (status === 'running') return starting ? MARKS.changing : MARKS.running;
  if (kind === 'tmux') return MARKS.destroyed;
  if (status === 'exited') return exit_code || exit_signal ? MARKS.failed : MARKS.done;
  return status === 'failed' || status === 'destroyed' ? MARKS[status] : MARKS.changing;
}

export function symbolOf(terminal: Terminal): Span {
  const { symbol, paint } = markOf(terminal);
  return paint(symbol);
}

export const badgeOf = (terminal: Terminal): Span => markOf(terminal).paint(badge(terminal));

export const LEGEND: [Line, string][] = [
  ...Object.values(MARKS).map(({ symbol, paint, meaning }): [Line, string] => [[paint(symbol)], meaning]),
  [[look.info('»')], 'the agent that drives it'],
  [[look.warn('→9')], 'columns or rows out of sight'],
  [[look.warn('⟳')], 'the screen may be out of date'],
];
