import { type Line, line, lineWidth, type Part, repeat, shorten, span } from './line.ts';
import type { Rect } from './painter.ts';
import type { Style } from './theme.ts';

// Widgets share their borders: a rule above each, a divider between neighbours, and no frame around them.

export interface Heading {
  title: string;
  /** Follows the title. */
  badge?: Part;
  /** Stands at the right end. */
  note?: Part;
  focused?: boolean;
}

const UNFOCUSED: Style = { fg: 'faint' };
const FOCUSED: Style = { fg: 'focus' };

/** `══ TITLE ═══╧═ note ═`, with a joint under each divider that ends on it. */
export function rule({ title, badge, note, focused }: Heading, rect: Rect, dividers: Rect[]): Line {
  const style = focused ? FOCUSED : UNFOCUSED;
  const padded = (part: Part, room: number): Line => {
    const spans = room > 4 ? shorten(part, room - 2) : [];
    return spans.length > 0 ? line(' ', spans, ' ') : [];
  };
  const name = span(title, { fg: focused ? 'focus' : 'text', bold: true, underline: focused });
  const left = padded([name, line(badge).length > 0 && ' ', badge], rect.width - 3);
  const right = padded(note, rect.width - 4 - lineWidth(left));
  const from = rect.x + 2 + lineWidth(left);
  const fill = repeat('═', rect.x + rect.width - 1 - lineWidth(right) - from, style);
  for (const { x, y, height } of dividers) {
    if (y + height !== rect.y || x < from || x >= from + fill.width) continue;
    fill.text = `${fill.text.slice(0, x - from)}╧${fill.text.slice(x - from + 1)}`;
  }
  return line(repeat('═', 2, style), left, fill, right, repeat('═', 1, style));
}

/** A divider, joined to the rules that reach it from either side. */
export function divider({ x, y: top, height }: Rect, ruled: Rect[], dividers: Rect[]): Line[] {
  const continues = dividers.some((other) => other.x === x && other.y + other.height === top);
  return Array.from({ length: height }, (_, row) => {
    const level = ruled.filter(({ y }) => y === top + row);
    const left = level.some((widget) => widget.x + widget.width === x);
    const right = level.some((widget) => widget.x === x + 1);
    const joints = row === 0 && !continues ? '│╕╒╤' : '│╡╞╪';
    return [repeat(joints.charAt(Number(left) + 2 * Number(right)), 1, UNFOCUSED)];
  });
}

/** A rounded frame around lines, for cards. */
export function framed(title: Part, lines: Line[], width: number, style: Style): Line[] {
  const name = line(' ', shorten(title, width - 6), ' ');
  const side = span('│', style);
  return [
    line(span('╭─', style), name, repeat('─', width - 3 - lineWidth(name), style), span('╮', style)),
    ...lines.map((row) => {
      const body = shorten(row, width - 4);
      return line(side, ' ', body, repeat(' ', width - 3 - lineWidth(body)), side);
    }),
    line(span('╰', style), repeat('─', width - 2, style), span('╯', style)),
  ];
}
