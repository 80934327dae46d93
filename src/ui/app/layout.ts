import type { Layout, Widget } from '../page.ts';
import type { Rect, Size } from '../paint/painter.ts';

/** The least size of a growing part. Parts of a fixed size shrink to leave it this much. */
const MIN_GROWING_CELLS = 3;

export interface Placed {
  widget: Widget;
  rect: Rect;
}

/** Where the widgets of a layout lie, and the lines between those that are side by side. */
export interface Placement {
  widgets: Placed[];
  dividers: Rect[];
}

const sumOf = (parts: Layout[], of: (part: Layout) => number): number =>
  parts.reduce((sum, part) => sum + of(part), 0);

const growthOf = ({ size, grow = 1 }: Layout): number => (size === undefined ? grow : 0);
/** A part of a single cell never shrinks. */
const shrinkageOf = ({ size = 0 }: Layout): number => (size > 1 ? size : 0);

/** How many cells each part gets along one direction, in fractions. */
function shares(parts: Layout[], cells: number): number[] {
  const leastOf = ({ size }: Layout): number => size ?? MIN_GROWING_CELLS;
  const spare = cells - sumOf(parts, leastOf);
  const weightOf = spare < 0 ? shrinkageOf : growthOf;
  const allWeights = sumOf(parts, weightOf) || 1;
  return parts.map((part) => Math.max(0, leastOf(part) + (spare * weightOf(part)) / allWeights));
}

function place(layout: Layout, rect: Rect, placement: Placement): void {
  if ('widget' in layout) return void placement.widgets.push({ widget: layout.widget, rect });
  const isRow = 'row' in layout;
  const parts = isRow ? layout.row : layout.column;
  const gap = isRow ? 1 : 0;
  const slice = (from: number, to: number): Rect => {
    const start = Math.round(from);
    const cells = Math.round(to) - Math.round(from);
    return isRow
      ? { ...rect, x: rect.x + start, width: cells }
      : { ...rect, y: rect.y + start, height: cells };
  };
  const room = (isRow ? rect.width : rect.height) - gap * (parts.length - 1);
  let at = 0;
  for (const [index, cells] of shares(parts, room).entries()) {
    if (isRow && index > 0) placement.dividers.push(slice(at - gap, at));
    place(parts[index] as Layout, slice(at, at + cells), placement);
    at += cells + gap;
  }
}

/** Ink could do this too, but loading it would take a quarter of the time to the first screen. */
export function placementOf(layout: Layout, size: Size): Placement {
  const placement: Placement = { widgets: [], dividers: [] };
  place(layout, { x: 0, y: 0, ...size }, placement);
  return placement;
}
