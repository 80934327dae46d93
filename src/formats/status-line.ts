import type { StatusLine } from '../model/readings.ts';
import { amount, list, object, parseObject, time } from './json.ts';
import { identifier } from './text.ts';

// The file in which `mishkan-emit statusline` keeps one session's figures.

export const MAX_STATUS_LINE_BYTES = 2 ** 20;
/** The files of this many sessions are kept. */
export const MAX_STATUS_LINES = 100;

export const percent = (value: unknown): number | null =>
  typeof value === 'number' && value >= 0 && Number.isFinite(value) ? value : null;

export function parseStatusLine(text: string): StatusLine {
  const saved = parseObject(text);
  const windows = list(saved.windows)
    .map(object)
    .flatMap((window) => {
      const minutes = amount(window.minutes);
      const usedPercent = percent(window.usedPercent);
      const seenMs = time(window.seenMs);
      if (!minutes || usedPercent === null || seenMs === null) return [];
      return {
        minutes,
        usedPercent,
        resetsMs: time(window.resetsMs),
        seenMs,
        isFresh: window.isFresh === true,
      };
    });
  return {
    provider: identifier(saved.provider) ?? '?',
    savedMs: time(saved.savedMs) ?? 0,
    model: identifier(saved.model),
    contextWindow: amount(saved.contextWindow) || null,
    cacheExpiresMs: time(saved.cacheExpiresMs),
    windows,
  };
}

/** What one run of a status line is told. */
export interface StatusLineInput extends Pick<
  StatusLine,
  'provider' | 'model' | 'contextWindow' | 'cacheExpiresMs'
> {
  windows: Omit<StatusLine['windows'][number], 'seenMs' | 'isFresh'>[];
}

/** The saved figures after one more run, or null if it has brought nothing new. */
export function updated(saved: StatusLine | null, input: StatusLineInput, nowMs: number): StatusLine | null {
  // Each reply renews the cache, so a later expiry shows that equal figures were confirmed.
  const hasReplied = (input.cacheExpiresMs ?? 0) > (saved?.cacheExpiresMs ?? 0);
  const windows = new Map(saved?.windows.map((window) => [window.minutes, window]));
  const news = input.windows.filter(({ minutes, usedPercent, resetsMs }) => {
    const known = windows.get(minutes);
    return hasReplied || known?.usedPercent !== usedPercent || known.resetsMs !== resetsMs;
  });
  for (const window of news)
    windows.set(window.minutes, { ...window, seenMs: nowMs, isFresh: saved !== null });
  const isSame = (['model', 'contextWindow', 'cacheExpiresMs'] as const).every(
    (key) => saved?.[key] === input[key],
  );
  return isSame && news.length === 0 ? null : { ...input, savedMs: nowMs, windows: [...windows.values()] };
}
