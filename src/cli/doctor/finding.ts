import type { Observations } from './observations.ts';
import type { Check } from './report.ts';

export type Finding = Omit<Check, 'name'>;

/** A name, and how to judge it. A check with several findings shows a row for each. */
export type Rule = [name: string, judge: (observed: Observations) => Finding | Finding[]];

export const ok = (detail: string): Finding => ({ status: 'ok', detail, remedy: null });

const withRemedy =
  (status: Check['status']) =>
  (detail: string, remedy: string): Finding => ({ status, detail, remedy });

export const info = withRemedy('info');
export const warn = withRemedy('warn');
export const fail = withRemedy('fail');
