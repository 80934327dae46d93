import { formatElapsed } from '../format.ts';
import { isRunning, runTimeMs } from '../model/agents.ts';
import { progressOf, type RunEntry, runName } from '../model/runs.ts';
import { costText, tokensText } from '../model/usage.ts';
import type { View } from '../model/view.ts';
import { dotted, type Line, line, lineWidth, look, shorten, span, spread } from '../paint/line.ts';
import { progressBar } from './charts.ts';
import { SYMBOL, runSymbol } from './symbols.ts';

const MAX_BAR_CELLS = 14;

/** Three lines: the run's name and time, its progress, and what it has spent. */
export function runCard(run: RunEntry, view: View, width: number): Line[] {
  const { workflow, session } = run;
  const { reached, planned, current, done, busy, inFlight } = progressOf(run);
  const running = isRunning(workflow) && !session.stale;
  const edge = line(running ? SYMBOL.workflow : ' ', ' ');
  const name = [
    session.host && look.dim(`${session.host}:`),
    span(runName(run), { fg: running ? 'workflow' : 'text', bold: running }),
  ];
  const barCells = Math.min(MAX_BAR_CELLS, width >> 2);
  const bar = planned !== null && progressBar(done, busy, barCells, running ? 'workflow' : 'faint');
  const phase = line(
    reached > 0 || planned ? look.dim(`phase ${reached}/${planned ?? '?'} `) : look.dim('no phases '),
    current?.title && (running ? look.strong : look.dim)(current.title),
  );
  const spent = dotted(costText(workflow.usage), look.dim(`${tokensText(workflow.usage)} tok`));
  const inFlightText = line(inFlight > 0 && !session.stale && look.running(`${inFlight} in flight`));
  const time = look.dim(formatElapsed(runTimeMs(view, workflow, session)));
  return [
    spread([running ? edge : [runSymbol(workflow.status, session), ' '], name], time, width),
    spread([edge, phase], bar, width),
    spread([edge, spent], shorten(inFlightText, Math.max(0, width - 3 - lineWidth(spent))), width),
  ];
}
