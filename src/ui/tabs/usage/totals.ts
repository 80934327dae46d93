import { cacheWrites } from '../../../model/usage/tokens.ts';
import { formatCount, formatPercent, formatTokens, formatUsd, periodOf } from '../../format.ts';
import { liveSessions } from '../../model/agents.ts';
import { contextShare } from '../../../model/context-share.ts';
import { projectName } from '../../model/projects.ts';
import {
  cacheHitShare,
  costText,
  spendByMinute,
  todayText,
  totalUsage,
  tokensText,
} from '../../model/usage.ts';
import type { View } from '../../model/view.ts';
import { fit, type Line, line, look, type Part, span, spread } from '../../paint/line.ts';
import { columnChart, gauge, meter } from '../../widgets/charts.ts';
import { hasHosts } from '../../widgets/hosts.ts';
import { TextPanel } from '../../widgets/text-panel.ts';

const CHART_MINUTES = 60;
/** The burn rate is the mean of this many minutes, the current one included. */
const RATE_MINUTES = 10;
const LABEL_CELLS = 11;

function tiles(view: View, width: number): Line[] {
  const usage = totalUsage(view);
  const figures = [
    ['est. cost', costText(usage)],
    ['today', todayText(view)],
    ['input', tokensText(usage, (each) => each.tokens_in)],
    ['output', tokensText(usage, (each) => each.tokens_out)],
    ['cache read', tokensText(usage, (each) => each.cache_read)],
    ['cache write', tokensText(usage, cacheWrites)],
    ['requests', formatCount(usage.requests)],
  ] as const;
  const widthOf = (name: string): number => Math.max(9, name.length) + (width < 80 ? 1 : 2);
  return [
    line(figures.map(([name]) => fit(look.dim(name), widthOf(name)))),
    line(figures.map(([name, value]) => fit(look.strong(value), widthOf(name)))),
  ];
}

const labelled = (name: string, ...parts: Part[]): Line => line(fit(look.dim(name), LABEL_CELLS), parts);

function shares(view: View, cells: number): Line[] {
  const hits = cacheHitShare(totalUsage(view));
  const [fullest] = liveSessions(view)
    .map(({ session }) => ({ session, share: contextShare(session.context) }))
    .sort((a, b) => (b.share ?? -1) - (a.share ?? -1));
  const { tokens, window } = fullest?.session.context ?? {};
  const whose = fullest
    ? `${formatTokens(tokens)}/${formatTokens(window)} ${projectName(fullest.session)}`
    : 'no live session';
  return [
    labelled(
      'cache hits',
      meter(hits ?? 0, cells - 5, 'done'),
      fit(look.done(formatPercent(hits)), 5, 'right'),
      look.dim(' of prompt tokens'),
    ),
    labelled('context', gauge(fullest?.share ?? null, cells), look.dim(` ${whose}`)),
  ];
}

function burn(view: View): { spend: number[]; rate: Part } {
  const spend = spendByMinute(view.sessions, view.nowMs, CHART_MINUTES);
  const recent = spend.slice(-RATE_MINUTES).reduce((sum, usd) => sum + usd, 0);
  const minutes = RATE_MINUTES - 1 + (view.nowMs % 60_000) / 60_000;
  const known = totalUsage(view).cost_usd !== null;
  return { spend, rate: look.strong(`${formatUsd(known ? (recent * 60) / minutes : null)}/h`) };
}

export function totalLines(view: View): Line[] {
  const width = view.size.width - 2;
  const { spend, rate } = burn(view);
  const { unpriced_models } = totalUsage(view);
  const advice = look.dim(' · add prices to mishkan/models.json');
  const unpriced =
    unpriced_models.length > 0 ? [labelled('unpriced', look.warn(unpriced_models.join(', ')), advice)] : [];
  if (view.compact) {
    const chart = columnChart(spend.slice(-Math.max(10, width - 36)), 1, 'info');
    return [
      ...tiles(view, width),
      ...shares(view, Math.min(25, width >> 1)),
      labelled('burn rate', rate, ' ', chart, look.dim(' by minute')),
      ...unpriced,
    ];
  }
  const perMinute = width >= 190 ? 2 : 1;
  const cells = Math.min(CHART_MINUTES * perMinute, width - 82);
  const minutes = spend.slice(-Math.floor(cells / perMinute));
  const peak = look.dim(`peak ${formatUsd(Math.max(...minutes))}/min`);
  const right = [
    spread([look.dim('burn rate '), rate], peak, cells),
    ...columnChart(
      minutes.flatMap((usd) => (perMinute === 2 ? [usd, usd] : usd)),
      3,
      'info',
    ),
    spread(span(`-${minutes.length} min`, { fg: 'faint' }), look.faint('now'), cells),
  ];
  const left = [...tiles(view, 80), [], ...shares(view, 28)];
  return [...left.map((row, index) => line(fit(row, width - cells), right[index])), ...unpriced];
}

export const createTotals = (): TextPanel =>
  new TextPanel({
    title: 'TOTALS',
    badge: (view) => hasHosts(view) && look.dim('with hosts'),
    note: ({ state: { since } }) =>
      look.dim(since === 'all' ? periodOf(since) : `whole sessions, ${periodOf(since)}`),
    sources: ['transcripts'],
    lines: totalLines,
  });
