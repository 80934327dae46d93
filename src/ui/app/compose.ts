import type { Drawing } from '../dialogs/ink-root.tsx';
import type { View } from '../model/view.ts';
import { divider, rule } from '../paint/borders.ts';
import { tint } from '../paint/line.ts';
import type { Layer, Rect } from '../paint/painter.ts';
import type { Placed, Placement } from './layout.ts';

/** Where a widget's body lies: below its heading, if it has one. */
export const bodyOf = ({ widget, rect }: Placed): Rect =>
  widget.heading ? { ...rect, y: rect.y + 1, height: Math.max(0, rect.height - 1) } : rect;

export const contains = (rect: Rect, { x, y }: { x: number; y: number }): boolean =>
  x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;

function layerOf(view: View, item: Placed, dividers: Rect[]): Layer {
  const { widget, rect } = item;
  const body = widget.draw(view, bodyOf(item));
  const lines = widget.heading ? [rule(widget.heading(view), rect, dividers), ...body] : body;
  return { id: widget.id, rect, lines };
}

/** Draws the widgets, with their headings and the dividers between them, and the dialog on top. */
export function compose(
  view: View,
  { widgets: placed, dividers }: Placement,
  dialog: Drawing | null,
): Layer[] {
  const ruled = placed
    .filter(({ widget, rect }) => widget.heading && rect.height > 0)
    .map(({ rect }) => rect);
  const layers: Layer[] = [
    ...dividers.map((rect, n) => ({ id: `divider ${n}`, rect, lines: divider(rect, ruled, dividers) })),
    ...placed.map((item) => layerOf(view, item, dividers)),
  ];
  const lines = dialog?.lines.map((row) => tint(row, 'surface')) ?? [];
  return dialog ? [...layers, { id: 'dialog', rect: dialog.rect, lines, onTop: true }] : layers;
}
