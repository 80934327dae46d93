import { blank, type Line, line, look } from '../paint/line.ts';
import { label, widthOf } from '../text.ts';

/** A line of text after a key. Null if that key edits nothing. */
export function edited(text: string, key: string): string | null {
  if (key === 'ctrl+u') return '';
  if (key === 'backspace') return Array.from(text).slice(0, -1).join('');
  if (key === 'ctrl+w') return text.replace(/\S*\s*$/, '');
  if (key === 'space') return `${text} `;
  return Array.from(key).length === 1 ? text + key : null;
}

/** `/ text`, with a cursor while it is edited. The end of a long text stays in view. */
export function textField(text: string, isEdited: boolean, width: number): Line {
  const characters = Array.from(label(text));
  while (characters.length > 0 && widthOf(characters.join('')) > width - 3) characters.shift();
  return line(look.key('/ '), look.strong(characters.join('')), isEdited && blank(1, { inverse: true }));
}
