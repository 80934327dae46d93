import type { IBufferCell, IBufferLine } from '@xterm/headless';
import type { Size } from '../size.ts';
import type { Run, Screen, Style } from '../../model/schema/screen.ts';
import type { Renderer, Step } from './renderer.ts';
import { PLAIN, RowBuilder } from '../screen.ts';
import { coreOf, open, resize } from './xterm-engine.ts';

/** A cell's packed colours and attributes. Equal numbers mean an equal style. */
type Cell = IBufferCell & { fg: number; bg: number };

const hex = (rgb: number): string => `#${rgb.toString(16).padStart(6, '0')}`;

function styleOf(cell: Cell): Style {
  const style: Style = {};
  if (!cell.isFgDefault()) style.fg = cell.isFgRGB() ? hex(cell.getFgColor()) : cell.getFgColor();
  if (!cell.isBgDefault()) style.bg = cell.isBgRGB() ? hex(cell.getBgColor()) : cell.getBgColor();
  if (cell.isBold()) style.bold = true;
  if (cell.isDim()) style.dim = true;
  if (cell.isItalic()) style.italic = true;
  if (cell.isUnderline()) style.underline = true;
  if (cell.isInverse()) style.inverse = true;
  if (cell.isInvisible()) style.hidden = true;
  if (cell.isStrikethrough()) style.strikethrough = true;
  return Object.keys(style).length > 0 ? style : PLAIN;
}

function runsOf(line: IBufferLine | undefined, cols: number, cell: Cell): Run[] {
  const row = new RowBuilder();
  let fg = 0;
  let bg = 0;
  let style = PLAIN;
  for (let col = 0; col < cols && line?.getCell(col, cell);) {
    if (cell.fg !== fg || cell.bg !== bg) style = styleOf(cell);
    fg = cell.fg;
    bg = cell.bg;
    // A resize can cut a wide glyph in half, and a combining mark can be left with nothing to sit on.
    const whole = cell.getWidth() > 0 && col + cell.getWidth() <= cols;
    const width = whole ? cell.getWidth() : 1;
    row.add((whole && cell.getChars()) || ' ', width, style);
    col += width;
  }
  return row.finish();
}

export class XtermRenderer implements Renderer {
  private terminal = open({ cols: 2, rows: 1 });

  reset(size: Size): void {
    this.terminal.dispose();
    this.terminal = open(size);
  }

  feed(steps: Step[]): void {
    for (const step of steps) {
      if (typeof step === 'string') coreOf(this.terminal).writeSync(step);
      else resize(this.terminal, step);
    }
  }

  snapshot(): Screen {
    const { cols, rows } = this.terminal;
    const buffer = this.terminal.buffer.active;
    const cell = buffer.getNullCell() as Cell;
    return {
      cols,
      rows,
      cursor: {
        row: buffer.cursorY,
        col: Math.min(buffer.cursorX, cols - 1),
        visible: !coreOf(this.terminal).coreService.isCursorHidden,
      },
      alt_screen: buffer.type === 'alternate',
      lines: Array.from({ length: rows }, (_, row) => runsOf(buffer.getLine(buffer.baseY + row), cols, cell)),
    };
  }
}
