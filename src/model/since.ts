const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DAYS_AGO = new Map([
  ['today', 0],
  ['yesterday', 1],
]);

/** The local midnight so many days after the day of `ms`. A day need not have 24 hours. */
function midnight(ms: number, days: number): number {
  const date = new Date(ms);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
}

/** The length of a span such as `90m`, or NaN if it is none. */
export function spanMs(span: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(span) ?? [];
  return Number(amount) * (UNIT_MS[unit] ?? NaN);
}

/** The earliest time that a `--since` value selects, or NaN if it is no such value. A bare date is local. */
export function cutoffMs(since: string, nowMs: number): number {
  if (since === 'all') return -Infinity;
  const daysAgo = DAYS_AGO.get(since);
  if (daysAgo !== undefined) return midnight(nowMs, -daysAgo);
  if (!Number.isNaN(spanMs(since))) return nowMs - spanMs(since);
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(since) ?? [];
  // Date.parse would take 30 February for 2 March.
  if (!day || new Date(`${day}T00:00Z`).toJSON()?.slice(0, 10) !== day) return NaN;
  return Date.parse(`${day}T${time ?? '00:00'}`);
}

/** The first time that an `--until` value leaves out, or NaN if it is no such value. A day is included whole. */
export function endMs(until: string, nowMs: number): number {
  const ms = until === 'all' ? NaN : cutoffMs(until, nowMs);
  return DAYS_AGO.has(until) || /^\d{4}-\d\d-\d\d$/.test(until) ? midnight(ms, 1) : ms;
}

/** The cutoff of a value that names a day or a time, and so may depend on the time zone. Null for any other. */
export const calendarCutoffMs = (since: string, nowMs: number): number | null =>
  since === 'all' || !Number.isNaN(spanMs(since)) ? null : cutoffMs(since, nowMs);
