// Logs are not a contract, and one odd field must not cost its record. These read a field, or give nothing.

export type Json = Record<string, unknown>;

const NOTHING: Json = Object.freeze({});
const MAX_DATE_MS = Date.UTC(9999, 0);

export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const object = (value: unknown): Json => (isObject(value) ? value : NOTHING);

export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const string = (value: unknown): string | null => (typeof value === 'string' ? value : null);

export const amount = (value: unknown): number | null =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : null;

/** Epoch milliseconds, from those or from an ISO 8601 time. */
export function time(value: unknown): number | null {
  const ms = typeof value === 'string' && /^\d{4}-/.test(value) ? Date.parse(value) : value;
  return typeof ms === 'number' && ms >= 0 && ms < MAX_DATE_MS ? Math.round(ms) : null;
}

/** A record that cannot be used. Its message never quotes the record, which may hold secrets. */
export class BadRecord extends Error {}

export function parseObject(text: string): Json {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (text.includes('\0')) throw new BadRecord('not UTF-8 text (save it as UTF-8)');
    if (text.includes('}\r{')) throw new BadRecord('not lines that end in LF or CRLF');
    const position = /position (\d+)/.exec(String(error))?.[1];
    const line = position && text.slice(0, Number(position)).split('\n').length;
    throw new BadRecord(line && text.includes('\n') ? `not valid JSON at line ${line}` : 'not valid JSON');
  }
  if (!isObject(value)) throw new BadRecord('not a JSON object');
  return value;
}

/** The cause to report for a bad record. Any other error is a bug, and is thrown on. */
export function badRecordCause(error: unknown): string {
  if (error instanceof BadRecord) return error.message;
  throw error;
}

/** The text of a message's or a result's content, which is a string or a list of blocks. */
export const textOf = (content: unknown): string =>
  string(content) ??
  list(content)
    .flatMap((block) => string(object(block).text) ?? [])
    .join('\n');
