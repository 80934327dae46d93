import { parseDocument } from 'yaml';
import { BadRecord, isObject, type Json } from '../json.ts';

const MAX_FRONT_MATTER_CHARS = 64 * 1024;
/** Each level of nesting takes one of these marks. A stack overflow inside the parser can abort the process. */
const STRUCTURE = /[[{]|[-?:]\s/g;
const MAX_STRUCTURE_MARKS = 300;
const FIELD = /^(name|description|model|tools|category|when_to_use):(.*(?:\n(?:[ \t-].*|$))*)/gm;

export function parseYaml(text: string): Json | null {
  if ((text.match(STRUCTURE)?.length ?? 0) > MAX_STRUCTURE_MARKS) return null;
  try {
    // The failsafe schema keeps `name: 1.10` a string.
    const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
    const value: unknown = document.errors.length === 0 ? (document.toJS() ?? {}) : null;
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}

/** People write `description: Use when: …`, which is not YAML. Such a file is read a field at a time. */
function parseEachField(text: string): Json {
  const fields: Json = {};
  for (const { 0: whole, 1: key = '', 2: value = '', index } of text.matchAll(FIELD)) {
    if (key in fields) continue;
    const parsed = parseYaml(whole)?.[key];
    if (parsed === undefined && /^\s*["'[{]/.test(value)) {
      throw new BadRecord(`not valid YAML at line ${text.slice(0, index).split('\n').length + 1}`);
    }
    fields[key] = parsed ?? value;
  }
  if (!fields.name && !fields.description) throw new BadRecord('its front matter is not valid YAML');
  return fields;
}

/** The fields between a Markdown file's `---` lines, or null if it has none, and the text after them. */
export function splitFrontMatter(source: string): { fields: Json | null; body: string } {
  const text = source.replace(/\r\n?/g, '\n').trimStart();
  const opening = /^---[ \t]*\n/.exec(text)?.[0];
  if (!opening) return { fields: null, body: text };
  const rest = text.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new BadRecord('its front matter has no closing ---');
  if (closing.index > MAX_FRONT_MATTER_CHARS) {
    throw new BadRecord('its front matter is larger than the limit of 64 KiB');
  }
  const head = rest.slice(0, closing.index);
  return {
    fields: parseYaml(head) ?? parseEachField(head),
    body: rest.slice(closing.index + closing[0].length),
  };
}
