import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm, { type IBufferCell, type IBufferLine, type Terminal } from '@xterm/headless';
import type { Size } from '../formats/agent-tty/size.ts';
import type { Run, Screen, Style } from '../state/schema/screen.ts';
import type { Renderer, Step } from './renderer.ts';
import { PLAIN, RowBuilder } from './screen.ts';

/** Never shown as such, but a terminal that grows pulls these rows back onto its screen. */
const SCROLLBACK_ROWS = 1000;

/** xterm repeats these sequences as often as they say, and `CSI 2000000000 S` would take hours. */
const MAX_COUNTS = { S: 1000, T: 1000, L: 1000, M: 1000, I: 1000, Z: 1000, b: 65_535 };

/** What xterm's public API lacks. The library is bundled at a locked version, and tests cover each of these. */
interface Core {
  writeSync(data: string): void;
  coreService: { isCursorHidden: boolean };
  registerCsiHandler(id: { final: string }, handler: (params: { params: Int32Array }) => boolean): unknown;
}

/** A cell's packed colours and attributes. Equal numbers mean an equal style. */
type Cell = IBufferCell & { fg: number; bg: number };

const coreOf = (terminal: Terminal): Core => (terminal as unknown as { _core: Core })._core;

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
  let [fg, bg, style] = [0, 0, PLAIN];
  for (let col = 0; col < cols && line?.getCell(col, cell);) {
    if (cell.fg !== fg || cell.bg !== bg) [fg, bg, style] = [cell.fg, cell.bg, styleOf(cell)];
    // A resize can cut a wide glyph in half, and a combining mark can be left with nothing to sit on.
    const whole = cell.getWidth() > 0 && col + cell.getWidth() <= cols;
    const width = whole ? cell.getWidth() : 1;
    row.add((whole && cell.getChars()) || ' ', width, style);
    col += width;
  }
  return row.finish();
}

function open(size: Size): Terminal {
  const terminal = new xterm.Terminal({
    ...size,
    scrollback: SCROLLBACK_ROWS,
    allowProposedApi: true,
    reflowCursorLine: true,
    logLevel: 'off',
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  for (const [final, max] of Object.entries(MAX_COUNTS)) {
    coreOf(terminal).registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, max);
      return false;
    });
  }
  return terminal;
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
      else this.terminal.resize(step.cols, step.rows);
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
