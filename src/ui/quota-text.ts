import type { Quotas, Window } from '../model/schema/quota.ts';

// A quota in words, for the viewer and for `summary`, which must load little.

export interface ShownWindow {
  /** A provider's id, or `ID:FOLDER` for a further home. */
  account: string;
  /** `5h`, `7d`, or with the name of a limit of its own. */
  name: string;
  window: Window;
  /** Null once it is past its reset. */
  usedPercent: number | null;
  resetsInMs: number | null;
}

/** `5h`, `1h30m`, `2d07h`, `12m` */
function formatMinutes(total: number): string {
  const hours = Math.floor(total / 60);
  const rest = (count: number, unit: string): string =>
    count > 0 ? String(count).padStart(2, '0') + unit : '';
  if (hours >= 24) return `${Math.floor(hours / 24)}d${rest(hours % 24, 'h')}`;
  return hours > 0 ? `${hours}h${rest(total % 60, 'm')}` : `${total}m`;
}

export const formatWait = (ms: number): string => formatMinutes(Math.ceil(ms / 60_000));

export const windowsOf = (quotas: Quotas, nowMs: number): ShownWindow[] =>
  Object.entries(quotas).flatMap(([account, { windows }]) =>
    windows.map((window) => {
      const resetsInMs = window.resets_at === null ? null : Date.parse(window.resets_at) - nowMs;
      const isOver = window.used_percent === null || (resetsInMs !== null && resetsInMs <= 0);
      return {
        account,
        name: `${window.limit ? `${window.limit} ` : ''}${formatMinutes(window.minutes)}`,
        window,
        usedPercent: isOver ? null : window.used_percent,
        resetsInMs: isOver ? null : resetsInMs,
      };
    }),
  );

/** `5h 62%` and ` ↻1h30m` for each window of a main limit. Its account is named if there are several. */
export function briefWindows(all: ShownWindow[]): { shown: ShownWindow; used: string; reset: string }[] {
  const windows = all.filter(({ window }) => !window.limit);
  const isMixed = new Set(windows.map(({ account }) => account)).size > 1;
  return windows.map((shown) => {
    const { account, name, usedPercent, resetsInMs } = shown;
    const whose = isMixed ? `${account} ` : '';
    return {
      shown,
      used: `${whose}${name} ${usedPercent === null ? '?' : `${Math.round(usedPercent)}%`}`,
      reset: resetsInMs === null ? '' : ` ↻${formatWait(resetsInMs)}`,
    };
  });
}
