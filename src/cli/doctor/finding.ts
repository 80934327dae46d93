import { causeOf } from '../../tail/file.ts';
import type { Check } from './report.ts';

export type Finding = Omit<Check, 'name'>;

/** By the name of the check. One with several findings shows a row for each. */
export type Findings = Record<string, Finding | Finding[]>;

export const ok = (detail: string): Finding => ({ status: 'ok', detail, remedy: null });

const withRemedy =
  (status: Check['status']) =>
  (detail: string, remedy: string): Finding => ({ status, detail, remedy });

export const info = withRemedy('info');
export const warn = withRemedy('warn');
export const fail = withRemedy('fail');

/** Why the system refuses something, or null if it does not. */
export function refusalOf(trial: () => unknown): string | null {
  try {
    trial();
    return null;
  } catch (error) {
    return causeOf(error);
  }
}
