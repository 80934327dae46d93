import { UNSAFE } from '../../formats/text.ts';
import { blank, crop, type Line, lineWidth, type Span } from './line.ts';
import type { Theme } from './theme.ts';

export interface Size {
  width: number;
  height: number;
}

/** From the top left cell, which is 0, 0. */
export interface Rect extends Size {
  x: number;
  y: number;
}

export interface Layer {
  id: string;
  rect: Rect;
  lines: Line[];
  /** It covers earlier layers, so its rows are written again whenever theirs are. */
  onTop?: boolean;
}

/** ASCII, box drawing and blocks: one cell each in every terminal. */
const SURE_WIDTH = /^[\x20-\x7e\u2500-\u259f]*$/;
const CONTROLS = new RegExp(UNSAFE, 'g');
const BEGIN_FRAME = '\x1b[?2026h';
const END_FRAME = '\x1b[0m\x1b[?2026l';

const hasSureWidth = ({ text, width }: Span): boolean => text.length === width && SURE_WIDTH.test(text);

function padded(spans: Line, width: number): Line {
  const cropped = crop(spans, width);
  cropped.push(blank(width - lineWidth(cropped)));
  return cropped;
}

/** Writes layers to a terminal: only the rows that differ from the last frame's. */
export class Painter {
  private readonly painted = new Map<string, string[]>();

  constructor(
    private readonly write: (text: string) => void,
    public theme: Theme,
  ) {}

  /** The next frame is written whole, as it has to be after a change of layout or theme. */
  invalidate(): void {
    this.painted.clear();
  }

  paint(layers: Layer[]): void {
    let output = '';
    const touchedRows = new Set<number>();
    for (const { id, rect, lines, onTop } of layers) {
      const rows = this.painted.get(id) ?? [];
      this.painted.set(id, rows);
      for (let row = 0; row < rect.height; row++) {
        const y = rect.y + row;
        const text = this.encode(padded(lines[row] ?? [], rect.width), rect.x, y);
        if (text === rows[row] && !(onTop && touchedRows.has(y))) continue;
        rows[row] = text;
        output += text;
        touchedRows.add(y);
      }
    }
    if (output) this.write(BEGIN_FRAME + output + END_FRAME);
  }

  private encode(spans: Line, x: number, y: number): string {
    let text = `\x1b[${y + 1};${x + 1}H`;
    let column = x + 1;
    let lastSequence = '';
    for (const span of spans) {
      if (span.width === 0) continue;
      column += span.width;
      const sequence = this.theme.sequence(span.style);
      if (sequence !== lastSequence) text += lastSequence = sequence;
      // A terminal may measure other characters differently: clear their cells first, and go on from a known column.
      if (hasSureWidth(span)) text += span.text;
      else text += `\x1b[${span.width}X${span.text.replace(CONTROLS, '\ufffd')}\x1b[${column}G`;
    }
    return text;
  }
}
