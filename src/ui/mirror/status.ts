import { badge } from '../../terminals/list.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import type { View } from '../model/view.ts';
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

/** Its host cannot be heard, so it may have closed. */
const isStale = ({ host }: Terminal, { state }: View): boolean =>
  host !== undefined && state.hosts[host]?.state !== 'up';

export function symbolOf(terminal: Terminal, view: View): Span {
  if (isStale(terminal, view)) return look.warn('⟳');
  const { symbol, paint } = markOf(terminal);
  return paint(symbol);
}

export const badgeOf = (terminal: Terminal, view: View): Span =>
  isStale(terminal, view) ? look.warn('host down') : markOf(terminal).paint(badge(terminal));

export const LEGEND: [Line, string][] = [
  ...Object.values(MARKS).map(({ symbol, paint, meaning }): [Line, string] => [[paint(symbol)], meaning]),
  [[look.info('»')], 'the agent that drives it'],
  [[look.warn('→9')], 'columns or rows out of sight'],
  [[look.warn('⟳')], 'the screen may be out of date'],
];
