import type { Summary } from '../../model/schema/summary.ts';
import { formatUsd } from '../../ui/numbers.ts';
import { briefWindows, windowsOf } from '../../ui/quota-text.ts';

export const FORMATS = ['plain', 'tmux'] as const;

export interface SummaryOptions {
  json?: boolean;
  format?: string;
}

/** Those with a style are inverted, so that they stand out on a status bar of any colour. The rest keep the bar's own. */
const GROUPS = [
  ['waiting', '⏸', 'fg=black,bg=yellow'],
  ['asks', '?', 'fg=black,bg=cyan'],
  ['failed', '✗', 'fg=white,bg=red'],
  ['done', '✓', null],
  ['busy', '●', null],
] as const;

/** `⏸ 2 ? 1 ✗ 1 ✓ 1 ● 4 $11.07 5h 62% ↻1h30m`, without what is read or zero. No text from a session is in it. */
export function summaryText(summary: Summary, { json, format }: SummaryOptions): string {
  if (json) return JSON.stringify(summary);
  const shown = { ...summary, ...summary.unread };
  const counts = GROUPS.filter(([group]) => shown[group] > 0).map(([group, symbol, style]) => {
    const text = `${symbol} ${shown[group]}`;
    return format === 'tmux' && style ? `#[${style}]${text}#[default]` : text;
  });
  const { stale, hosts_down: down } = summary;
  // Of a host that has never answered, it is not known how many sessions it has.
  if (down.length > 0)
    counts.push(`⟳ ${stale || '?'} (${down.length > 1 ? `${down.length} hosts` : down[0]})`);
  const isPartial =
    summary.cost_usd !== null &&
    (summary.unpriced_models.length > 0 || summary.unreadable > 0 || down.length > 0);
  const cost = summary.cost_usd === null ? '$?' : formatUsd(summary.cost_usd);
  const quota = briefWindows(windowsOf(summary.quota, Date.now())).map(({ used, reset }) => used + reset);
  return [...counts, isPartial ? `${cost}+?` : cost, ...quota].join(' ');
}
