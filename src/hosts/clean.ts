import type * as z from 'zod';
import { maskCommand } from '../formats/secrets.ts';
import { shellWord } from '../formats/shell.ts';
import { identifier, plainText, visibleText } from '../formats/text.ts';
import { farKey } from '../model/far.ts';
import { commandOn } from './login/attach.ts';
import { type Route, sshAddressOf } from './login/logins.ts';

const MAX_LINE_CHARS = 4096;
const MAX_TEXT_CHARS = 2 ** 18;
const MAX_KEY_CHARS = 1024;
const MAX_DEPTH = 16;
/** In a reply, these keep their lines. */
const LONG_KEYS = new Set(['text', 'command', 'diff', 'plan', 'question', 'description', 'value', 'cause']);
/** A control character in these is drawn, since stripping a sequence could hide what a command does. */
const COMMAND_KEYS = new Set(['command', 'target', 'input_excerpt']);
/** Ids, names and paths are not masked, here as on this machine. It would break `token_usage:1`, or a window `secret:2`. */
const NAME_KEYS = new Set(
  `id name type source provider tool model agent agents phase phases barrier_phases
  project repository branch worktree transcript path renamed_from socket home`.split(/\s+/),
);
/** A short text of this form holds no secret and nothing unsafe. Most are, and masking is most of the cost. */
const HARMLESS = /^[\w-]{0,15}$/;

/** Whose values they are, and how to read that host's clock. */
export interface Origin {
  host: string;
  route: Route;
  clockAheadMs: number;
}

export function ourTime(time: string, clockAheadMs: number): string {
  const ours =
    clockAheadMs === 0 && time.length === 24 ? time : new Date(Date.parse(time) - clockAheadMs).toISOString();
  // Outside the years 0 to 9999 it would take another form.
  return ours.length === 24 ? ours : time;
}

/** What runs a shell command on the host. Over ssh that takes a login shell, as agents are seldom on the plain PATH. */
function runThere(route: Route, line: string): string | null {
  const address = sshAddressOf(route)?.filter((word) => word !== '--');
  if (!address) return commandOn(route, ['sh', '-c', line]);
  return ['ssh', '-t', ...address, `$SHELL -lic ${shellWord(line)}`].map(shellWord).join(' ');
}

/**
 * A host's value as we may use it: valid, without unknown keys, with every text bounded, masked and free of escape
 * sequences, and with our times and keys. It follows the schema, so a new field needs nothing here. Throws if invalid.
 */
export function cleaned<T>(schema: z.ZodType<T>, value: unknown, origin: Origin, isReply = false): T {
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw new Error(`${identifier(issue.path.join('.')) ?? 'value'}: ${identifier(issue.message)}`);

  function text(raw: string, key: string): string | null {
    if (key === 'session') return farKey(identifier(raw, MAX_KEY_CHARS) ?? '', origin.host);
    if (NAME_KEYS.has(key) || key.endsWith('_id')) return identifier(raw, MAX_KEY_CHARS) ?? '';
    const isCommandLine = key === 'resume' || key === 'attach';
    if (!isCommandLine && HARMLESS.test(raw)) return raw;
    const isLong = isReply && LONG_KEYS.has(key);
    const maxChars = isLong ? MAX_TEXT_CHARS : MAX_LINE_CHARS;
    const head = raw.length > maxChars ? `${raw.slice(0, maxChars)}…` : raw;
    if (isLong) return visibleText(maskCommand(head)).replaceAll('\t', '    ');
    const line = COMMAND_KEYS.has(key)
      ? plainText(visibleText(maskCommand(head)).replaceAll('\n', ' ⏎ '))
      : maskCommand(plainText(head));
    // The user pastes these into a shell here, where no word of the host's may run.
    return isCommandLine ? runThere(origin.route, line) : line;
  }

  function walk(node: z.core.$ZodType | null, raw: unknown, key: string, depth: number): unknown {
    if (raw === null || (typeof raw !== 'object' && typeof raw !== 'string')) return raw;
    if (depth > MAX_DEPTH) return null;
    const def = (node as z.core.$ZodTypes | null)?._zod.def;
    if (def && 'innerType' in def) return walk(def.innerType, raw, key, depth);
    if (def?.type === 'union') {
      const option = def.options.find((each) => (each as z.ZodType).safeParse(raw).success);
      return walk(option ?? null, raw, key, depth);
    }
    if (typeof raw === 'string')
      return def && 'format' in def && def.format === 'datetime'
        ? ourTime(raw, origin.clockAheadMs)
        : text(raw, key);
    if (Array.isArray(raw))
      return raw.map((item) => walk(def?.type === 'array' ? def.element : null, item, key, depth + 1));
    const entries = Object.entries(raw).map(([name, item]) =>
      def?.type === 'object'
        ? [name, walk(def.shape[name] ?? null, item, name, depth + 1)]
        : [
            identifier(name, MAX_KEY_CHARS) ?? '',
            walk(
              def?.type === 'record' ? def.valueType : null,
              item,
              COMMAND_KEYS.has(name) ? name : '',
              depth + 1,
            ),
          ],
    );
    return Object.fromEntries(entries);
  }

  return walk(schema, data, '', 0) as T;
}
