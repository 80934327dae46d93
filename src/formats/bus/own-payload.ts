import type { Payload } from '../../model/schema/event.ts';
import { isObject, type Json } from '../json.ts';
import { maskSecrets } from '../secrets.ts';
import { commandSummary, identifier, summary } from '../text.ts';

const MAX_TEXT_CHARS = 500;
const MAX_DEPTH = 8;

/** The fields that may hold a command. */
const COMMAND_KEYS = new Set(['input_excerpt', 'target', 'command', 'cmd']);

const namesSecret = (key: string): boolean => maskSecrets(`${key}=value`) !== `${key}=value`;

function cleanValue(value: unknown, depth: number): unknown {
  if (typeof value === 'string') return summary(value, MAX_TEXT_CHARS) ?? '';
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return '…';
  return isObject(value)
    ? cleanPayload(value, depth + 1)
    : Object.values(value).map((item) => cleanValue(item, depth + 1));
}

/** A payload from someone's own script, with its texts plain and short and its credentials masked. */
export function cleanPayload(payload: Json, depth = 0): Payload {
  return Object.fromEntries(
    Object.entries(payload).map(([key, value]) => {
      const name = identifier(key) ?? '';
      if (COMMAND_KEYS.has(name) && typeof value === 'string')
        return [name, commandSummary(value, MAX_TEXT_CHARS) ?? ''];
      return [name, value && namesSecret(name) ? '***' : cleanValue(value, depth)];
    }),
  );
}
