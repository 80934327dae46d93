import type { View } from '../model/view.ts';
import { divider, rule } from '../paint/borders.ts';
import type { Picture, Rect } from '../paint/painter.ts';
import type { Pane } from '../screen.ts';
import type { Placement } from './stage.tsx';

export interface Placed {
  pane: Pane;
  rect: Rect;
  floats: boolean;
}

/** Where a pane's body lies: below its rule, if it has one. */
export const bodyOf = ({ pane, rect }: Placed): Rect =>
  pane.heading ? { ...rect, y: rect.y + 1, height: Math.max(0, rect.height - 1) } : rect;

/** The topmost pane at a cell. */
export const paneAt = (placed: Placed[], x: number, y: number): Placed | undefined =>
  placed.findLast(
    ({ rect }) => x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height,
  );

export function picture(view: View, item: Placed, dividers: Rect[]): Picture {
  const { pane, rect, floats } = item;
  const body = pane.draw(view, bodyOf(item));
  const lines = pane.heading ? [rule(pane.heading(view), rect, dividers), ...body] : body;
  return { id: pane.id, rect, lines, floats };
}

/** Draws the panes, with their rules and the dividers between them. */
export function compose(view: View, placed: Placed[], { dividers }: Placement): Picture[] {
  const ruled = placed.filter(({ pane, rect }) => pane.heading && rect.height > 0).map(({ rect }) => rect);
  return [
    ...dividers.map((rect, index) => ({
      id: `divider ${index}`,
      rect,
      lines: divider(rect, ruled, dividers),
    })),
    ...placed.map((item) => picture(view, item, dividers)),
  ];
}
