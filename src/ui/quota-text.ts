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
  const [large, small, units] =
    total >= 1440
      ? [Math.floor(total / 1440), Math.floor((total % 1440) / 60), 'dh']
      : [Math.floor(total / 60), total % 60, 'hm'];
  if (large === 0) return `${small}m`;
  return `${large}${units[0]}${small > 0 ? `${String(small).padStart(2, '0')}${units[1]}` : ''}`;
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
