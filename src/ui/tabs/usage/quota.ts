import { formatPercent, formatUsd, formatWhen } from '../../format.ts';
import { sessionTitle } from '../../model/agents.ts';
import { costOf, forecast, quotaWindows, type Spender, spendersOf } from '../../model/quota.ts';
import { projectName } from '../../model/projects.ts';
import { perView, type View } from '../../model/view.ts';
import { dotted, fit, type Line, line, look, type Part } from '../../paint/line.ts';
import { formatWait, type ShownWindow } from '../../quota-text.ts';
import { gauge } from '../../widgets/charts.ts';
import { hasHosts } from '../../widgets/hosts.ts';
import { TextPanel } from '../../widgets/text-panel.ts';

const MAX_SPENDERS = 5;

function outlook(view: View, shown: ShownWindow): Part {
  const { usedPercent, resetsInMs } = shown;
  if (usedPercent === null) return look.dim('has reset; the next request brings a figure');
  if (usedPercent >= 100) return look.alarm('limit reached');
  const expected = forecast(view, shown);
  if (!expected || resetsInMs === null) return null;
  const rate = expected.isMean ? 'mean rate' : 'this rate';
  return expected.inMs < resetsInMs
    ? look.warn(`est. full in ${formatWait(expected.inMs)} at ${rate}`)
    : look.dim(`est. lasts at ${rate}`);
}

function spenderLines(
  spenders: Spender[],
  { name, usedPercent }: ShownWindow,
  view: View,
  most: number,
): Line[] {
  const { width } = view.size;
  const total = costOf(spenders);
  const rest = spenders.length > most ? spenders.slice(most - 1) : [];
  const row = (usd: number | null, what: Part): Line => {
    const share = usd === null || total === 0 ? null : usd / total;
    const points = formatPercent(share === null ? null : (share * (usedPercent ?? 0)) / 100);
    return line(
      fit(look.strong(formatPercent(share)), 6, 'right'),
      fit(look.dim(`≈${points} of limit`), 15, 'right'),
      fit(formatUsd(usd), 9, 'right'),
      '  ',
      what,
    );
  };
  return [
    line(look.dim(`  spent this ${name} window (an estimate, by cost):`)),
    ...spenders
      .slice(0, spenders.length - rest.length)
      .map(({ entry, usd }) =>
        row(usd, [sessionTitle(entry, view), width >= 70 && look.dim(`  ${projectName(entry.session)}`)]),
      ),
    ...(rest.length > 0 ? [row(costOf(rest), look.dim(`${rest.length} more sessions`))] : []),
  ];
}

/** Each account's windows, and who spent the shortest of them. */
export const quotaLines = perView((view): Line[] => {
  const windows = quotaWindows(view);
  const { width, height } = view.size;
  const labelOf = ({ account, name }: ShownWindow): string => `${account} ${name}`;
  const labelCells = Math.max(0, ...windows.map((shown) => labelOf(shown).length)) + 1;
  const accounts = [...new Set(windows.map(({ account }) => account))];
  const most = Math.max(2, Math.min(MAX_SPENDERS, Math.floor(height / 8 / accounts.length)));
  return accounts.flatMap((account) => {
    const own = windows.filter((shown) => shown.account === account);
    const rows = own.map((shown) => {
      const { usedPercent, resetsInMs } = shown;
      return line(
        fit(labelOf(shown), labelCells),
        gauge(usedPercent === null ? null : usedPercent / 100, width >= 100 ? 28 : width >= 70 ? 16 : 8),
        '  ',
        dotted(resetsInMs !== null && `resets in ${formatWait(resetsInMs)}`, outlook(view, shown)),
      );
    });
    const shortest = own.find(({ usedPercent }) => usedPercent !== null);
    const spenders = shortest ? spendersOf(view, shortest) : [];
    return shortest && spenders.length > 0
      ? [...rows, ...spenderLines(spenders, shortest, view, most)]
      : rows;
  });
});

export const createQuota = (): TextPanel =>
  new TextPanel({
    title: 'QUOTA',
    badge: (view) => hasHosts(view) && look.dim('as this machine has seen it'),
    note({ state: { quota }, nowMs }) {
      const [oldest] = Object.values(quota)
        .map(({ seen_at }) => seen_at)
        .sort();
      return look.dim(`as reported at ${formatWhen(oldest, nowMs)}`);
    },
    lines: quotaLines,
  });
