import type { Size } from '../size.ts';
import type { Screen, Style } from '../../model/schema/screen.ts';
import type { Renderer, Step } from './renderer.ts';
import { PLAIN, RowBuilder } from '../screen.ts';

export const GHOSTTY_PACKAGE = '@coder/libghostty-vt-node';

/** The binding calls it a limit; libghostty-vt counts it in bytes. */
const SCROLLBACK_BYTES = 2 ** 21;

// The package is optional, so its own types may not be there to compile against.
interface NativeCell {
  row: number;
  col: number;
  text: string;
  width: number;
  bold?: true;
  italic?: true;
  underline?: true;
  foreground?: string;
  background?: string;
}

interface NativeTerminal {
  feed(data: string): void;
  resize(cols: number, rows: number): void;
  snapshot(options: {
    includeCells: true;
  }): Size & { cursorRow: number; cursorCol: number; isAltScreen: boolean; cells: NativeCell[] };
  dispose(): void;
}

interface GhosttyModule {
  createTerminal(options: Size & { scrollbackLimit: number }): NativeTerminal;
}

/** Returns the same object for equal styles, since RowBuilder compares styles by identity. */
function styleOf(cell: NativeCell, known: Map<string, Style>): Style {
  const { foreground: fg, background: bg, bold, italic, underline } = cell;
  if (!(fg || bg || bold || italic || underline)) return PLAIN;
  const key = JSON.stringify({ fg, bg, bold, italic, underline });
  const style = known.get(key) ?? (JSON.parse(key) as Style);
  known.set(key, style);
  return style;
}

/** libghostty-vt aborts the process if its thread is terminated, so use it only on a main thread. */
export class GhosttyRenderer implements Renderer {
  private terminal: NativeTerminal;

  constructor(private readonly native: GhosttyModule) {
    this.terminal = native.createTerminal({ cols: 2, rows: 1, scrollbackLimit: 0 });
  }

  reset(size: Size): void {
    this.terminal.dispose();
    this.terminal = this.native.createTerminal({ ...size, scrollbackLimit: SCROLLBACK_BYTES });
  }

  feed(steps: Step[]): void {
    for (const step of steps) {
      if (typeof step === 'string') this.terminal.feed(step);
      else this.terminal.resize(step.cols, step.rows);
    }
  }

  snapshot(): Screen {
    const { cols, rows, cursorRow, cursorCol, isAltScreen, cells } = this.terminal.snapshot({
      includeCells: true,
    });
    const lines = Array.from({ length: rows }, () => ({ builder: new RowBuilder(), col: 0 }));
    const styles = new Map<string, Style>();
    for (const cell of cells) {
      const line = lines[cell.row];
      if (!line) continue;
      for (; line.col < cell.col; line.col++) line.builder.add(' ', 1, PLAIN);
      line.builder.add(cell.text, cell.width, styleOf(cell, styles));
      line.col += cell.width;
    }
    return {
      cols,
      rows,
      cursor: { row: cursorRow, col: cursorCol, visible: true },
      alt_screen: isAltScreen,
      lines: lines.map(({ builder }) => builder.finish()),
    };
  }
}
