import { isInNeed, type Need, needOf, NEEDS } from '../../model/counts.ts';
import { formatElapsed, periodOf, plural } from '../format.ts';
import { listedCounts, listedSessions, liveSessions } from '../model/agents.ts';
import { quotaWindows } from '../model/quota.ts';
import { runningRuns } from '../model/runs.ts';
import { costText, totalUsage, tokensText } from '../model/usage.ts';
import type { View } from '../model/view.ts';
import {
  dotted,
  joined,
  type Line,
  line,
  lineWidth,
  look,
  type Part,
  span,
  spread,
  tint,
} from '../paint/line.ts';
import type { Style } from '../paint/theme.ts';
import type { Widget } from '../page.ts';
import { FOOTER_FROM_ROWS } from '../app/keys.ts';
import { nameOfProject } from '../model/projects.ts';
import { briefWindows } from '../quota-text.ts';
import { clip } from '../text.ts';
import { toneOf } from '../widgets/charts.ts';
import { hostsNote } from '../widgets/hosts.ts';
import { unhealthySources } from '../widgets/panel.ts';

/** In a narrow terminal the items of lowest priority go first. */
type Item = [priority: number, part: Part];

const WORDS_PRIORITY = 5;

const NEED_LOOKS: Record<Need, [symbol: string, style: Style]> = {
  waiting: ['⏸', { fg: 'warn', bold: true }],
  asks: ['?', { fg: 'warn' }],
  failed: ['✗', { fg: 'error', bold: true }],
  done: ['✓', { fg: 'done' }],
};

/** Who needs the user, without what they have read. Where the words do not fit, the symbols say it alone. */
function needs(view: View, hasWords: boolean): Line {
  const inNeed = listedSessions(view).filter(({ session }) => isInNeed(session));
  const counts = NEEDS.map((need) => {
    const count = inNeed.filter(({ session }) => needOf(session) === need).length;
    const [symbol, style] = NEED_LOOKS[need];
    return count > 0 && span(`${symbol} ${count}${hasWords ? ` ${need}` : ''}`, style);
  });
  return hasWords ? dotted(...counts) : joined(counts, ' ');
}

function figures(view: View): Item[] {
  const usage = totalUsage(view);
  const sessions = liveSessions(view).map(({ session }) => session);
  const { busy, subagents } = listedCounts(view);
  const active = busy + subagents;
  const [oldest] = sessions.flatMap(({ opened_at }) => opened_at ?? []).sort();
  const tokens = (amount: 'tokens_in' | 'tokens_out' | 'cache_read', what: string): Part => [
    tokensText(usage, (each) => each[amount]),
    look.dim(` ${what}`),
  ];
  const runs = runningRuns(view).length;
  return [
    [7, oldest && [look.dim('⏵ '), formatElapsed(view.msSince(oldest))]],
    [3, tokens('tokens_in', 'in')],
    [3, tokens('tokens_out', 'out')],
    [1, tokens('cache_read', 'cached')],
    [11, [look.dim('est. '), look.strong(costText(usage))]],
    [9, (active > 0 ? look.running : look.dim)(`${active} active`)],
    [5, runs > 0 && look.workflow(`${runs} wf`)],
  ];
}

/** Where there is room for only one window, it is the fullest. */
function quota(view: View): Item[] {
  const windows = briefWindows(quotaWindows(view));
  const [fullest] = windows.toSorted((a, b) => (b.shown.usedPercent ?? -1) - (a.shown.usedPercent ?? -1));
  return windows.map((each) => [
    each === fullest ? 6 : 4,
    [
      span(each.used, { fg: toneOf(each.shown.usedPercent === null ? null : each.shown.usedPercent / 100) }),
      look.dim(each.reset),
    ],
  ]);
}

function notes(view: View): Item[] {
  const { catching_up, since } = view.state;
  const problems = Object.values(view.state.sources).flatMap((source) => source.problems);
  const inConfig = problems
    .map((problem) => /(?<=\/mishkan-watch\/)config\.json:.*/.exec(problem)?.[0])
    .find(Boolean);
  const [unhealthy, ...others] = unhealthySources(view);
  return [
    [10, catching_up && look.warn('⟳ catching up')],
    [11, hostsNote(view)],
    [6, unhealthy && look.warn(`⟳ ${unhealthy}${others.length > 0 ? ` +${others.length}` : ''}`)],
    // The user has written that file, and has to learn that a part of it does not count.
    [10, inConfig && look.warn(clip(inConfig, Math.floor(view.size.width * 0.5)))],
    [2, problems.length > 0 && look.warn(`${plural(problems.length, 'problem')}: see doctor`)],
    [10, view.project !== null && look.warn(`${nameOfProject(view.project)} only`)],
    [7, look.dim(periodOf(since))],
    [6, view.size.height < FOOTER_FROM_ROWS && [look.key('?'), look.dim(' help')]],
  ];
}

/** Totals and counts of what is running, on every tab. */
export const statusBar = (demo: boolean): Widget => ({
  id: 'status bar',
  draw(view, { width }): Line[] {
    const label = demo && [span(' DEMO ', { fg: 'warn', bold: true, inverse: true }), ' '];
    const left = figures(view);
    const right = [...quota(view), ...notes(view)];
    const side = (items: Item[], least: number): Line =>
      dotted(...items.filter(([priority]) => priority >= least).map(([, part]) => part));
    let least = 0;
    const sides = (): [Line, Line] => {
      const lead = needs(view, least <= WORDS_PRIORITY);
      return [
        line(label || ' ', dotted(lead.length > 0 && lead, side(left, least))),
        line(side(right, least), ' '),
      ];
    };
    while (least < 11 && lineWidth(sides().flat()) + 2 > width) least++;
    return [tint(spread(...sides(), width), 'surface')];
  },
});
