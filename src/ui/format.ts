import { shellWord } from '../formats/shell.ts';
import { formatCount, known, type Maybe } from './numbers.ts';
import { clip, label, widthOf } from './text.ts';

// Plain-text formatting, shared by the viewer and the one-shot commands. Unknown is always `?`.

export { formatCount, formatPercent, formatTokens, formatUsd } from './numbers.ts';

const two = (n: number): string => String(n).padStart(2, '0');

/** A running clock in whole seconds: `7s`, `2m14s`, `2h14m`, `3d04h`. */
export function formatElapsed(ms: Maybe<number>): string {
  if (!known(ms)) return '?';
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  const days = Math.floor(hours / 24);
  if (minutes < 1) return `${seconds}s`;
  if (hours < 1) return `${minutes}m${two(seconds % 60)}s`;
  if (days < 1) return `${hours}h${two(minutes % 60)}m`;
  return days < 100 ? `${days}d${two(hours % 24)}h` : `${days}d`;
}

/** A clock that seldom changes: `7s`, `2m`, then as `formatElapsed`. */
export const formatAge = (ms: Maybe<number>): string => formatElapsed(ms).replace(/m\d\ds$/, 'm');

/** `312ms`, `4.2s`, then as `formatElapsed`. */
export function formatDuration(ms: Maybe<number>): string {
  if (!known(ms) || ms >= 10_000) return formatElapsed(ms);
  return ms < 999.5 ? `${Math.max(0, Math.round(ms))}ms` : `${(ms / 1000).toFixed(1)}s`;
}

/** Local `HH:MM:SS`. */
export function formatClock(time: Maybe<string | number>): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '?';
  return `${two(date.getHours())}:${two(date.getMinutes())}:${two(date.getSeconds())}`;
}

/** Local `YYYY-MM-DD HH:MM`. */
export function formatDate(time: Maybe<string | number>): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '?';
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return `${day} ${formatClock(time).slice(0, 5)}`;
}

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const DAY_MS = 86_400_000;

/** The clock time within a day of now, and otherwise the day: `Dec 24`. */
export function formatWhen(time: Maybe<string>, nowMs: number): string {
  const date = new Date(time ?? NaN);
  const far = Math.abs(nowMs - date.getTime()) >= DAY_MS;
  return far ? `${MONTHS[date.getMonth()]} ${date.getDate()}` : formatClock(date.getTime());
}

/** `Dec 24 09:30`, or `2025-12-24` for what is so old that its month could be mistaken. */
export function formatDayAndTime(time: Maybe<string>, nowMs: number): string {
  const date = new Date(time ?? NaN);
  if (!(Math.abs(nowMs - date.getTime()) < 300 * DAY_MS)) return formatDate(time).slice(0, 10);
  return `${MONTHS[date.getMonth()]} ${String(date.getDate()).padStart(2)} ${formatClock(time).slice(0, 5)}`;
}

/** `claude-haiku-4-5-20251001` reads `haiku-4-5`. */
export const formatModel = (id: Maybe<string>): string =>
  id?.replace(/^claude-/, '').replace(/-\d{8}$/, '') ?? '?';

/** A value of `--since` in words. */
export const periodOf = (since: string): string =>
  since === 'all' ? 'all history' : /^\d+(\.\d+)?[a-z]$/i.test(since) ? `last ${since}` : `since ${since}`;

export const plural = (n: number, noun: string): string => `${formatCount(n)} ${noun}${n === 1 ? '' : 's'}`;

export const baseName = (path: Maybe<string>): string =>
  path?.split('/').findLast((part) => part !== '') ?? path ?? '?';

/** A path on another machine is written as scp has it, so that it is never taken for the same path here. */
export const pathOn = (host: string | null | undefined, path: string | null): string | null =>
  host ? `${host}:${path ?? '?'}` : path;

/** A path as seen from a folder above it. Any other text stays as it is. */
export const relativeTo = (folder: Maybe<string>, text: string): string =>
  folder && folder.length > 1 && text.startsWith(`${folder}/`) ? text.slice(folder.length + 1) : text;

/** Text made safe to print, and cut or filled to exactly `width` cells. */
export function pad(text: string, width: number, align: 'left' | 'right' = 'left'): string {
  const fitted = clip(label(text), width);
  const fill = ' '.repeat(Math.max(0, width - widthOf(fitted)));
  return align === 'left' ? fitted + fill : fill + fitted;
}

/** What to run in place of resuming a session that is open. */
export const jumpCommandOf = (id: string): string => `mishkan-watch jump ${shellWord(id)}`;
