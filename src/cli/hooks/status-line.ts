import { parseSettings, withoutFinder, wordsOf } from '../../formats/hook-settings.ts';
import { withoutValue, withValue } from '../../formats/json-edit.ts';
import { BadRecord, type Json, object, string } from '../../formats/json.ts';
import { storedShWord } from '../installed.ts';

const WORD = String.raw`(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|])+`;
const EMIT = String.raw`(?:${WORD} )?(?=['"]?(?:[^;&|]*/)?mishkan-emit(?:\.c?js)?['"]? )${WORD}`;
const WRAPPED = new RegExp(String.raw`^mw_own=(${WORD}); mw_in=.* statusline\b.*\(eval "\$mw_own"\)$`, 's');
const PLAIN = new RegExp(`^${EMIT} statusline(?: -- (.*))?$`, 's');

/**
 * The shell hands the input to both programs. So the user's line does not wait for Node to start, and runs even if
 * Node or this package has gone, as after an upgrade. The dot keeps the input's last newlines.
 */
function commandFor(emit: string[], own: string | null): string {
  const ours = [...emit, 'statusline'].map(storedShWord).join(' ');
  if (own === null) return ours;
  const input = 'printf %s "${mw_in%.}"';
  const read = `mw_own=${storedShWord(own)}; mw_in=$(command -p cat; echo .)`;
  return `${read}; (${input} | ${ours}) >/dev/null 2>&1 & ${input} 2>/dev/null | (eval "$mw_own")`;
}

/** For a command of ours, the user's own that it runs, or null if it runs none. Undefined for anyone else's command. */
function ownIn(command: string): string | null | undefined {
  const match = WRAPPED.exec(command) ?? PLAIN.exec(withoutFinder(command));
  if (!match) return undefined;
  const [first, ...more] = wordsOf(match[1] ?? '');
  return more.length > 0 ? match[1] : (first ?? null);
}

export const hasOurStatusLine = ({ statusLine }: Json): boolean =>
  ownIn(string(object(statusLine).command) ?? '') !== undefined;

/** The text of the settings with `emit` in front of the status line or, for null, taken away again. */
export function editStatusLine(text: string, emit: string[] | null): string {
  const settings = parseSettings(text);
  const before = string(object(settings.statusLine).command);
  const own = hasOurStatusLine(settings) ? (ownIn(before ?? '') ?? null) : before;
  const command = emit ? commandFor(emit, own) : own;
  if (command === before) return text;
  if (command === null) return withoutValue(text, ['statusLine']);
  if (before !== null) return withValue(text, ['statusLine', 'command'], command);
  if (settings.statusLine !== undefined) throw new BadRecord('"statusLine" has no command (remove that key)');
  return withValue(text, ['statusLine'], { type: 'command', command });
}
