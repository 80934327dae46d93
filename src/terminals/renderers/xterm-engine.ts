// Sets xterm up, and corrects the few places where it differs from libghostty-vt, whose screen is what the agent sees.
import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm, { type IUnicodeVersionProvider, type Terminal } from '@xterm/headless';
import type { Size } from '../size.ts';

/** Never shown as such, but a terminal that grows pulls these rows back onto its screen. */
const SCROLLBACK_ROWS = 1000;

/** xterm repeats these sequences as often as they say, and `CSI 2000000000 S` would take hours. */
const MAX_COUNTS = { S: 1000, T: 1000, L: 1000, M: 1000, I: 1000, Z: 1000, b: 65_535 };

/** The halves of a flag, which are one column each, end here. */
const LAST_REGIONAL_INDICATOR = 0x1f1ff;
const EMOJI = /\p{Emoji_Presentation}/u;

/** What xterm's public API lacks. The library is bundled at a locked version, and tests cover each of these. */
interface Core {
  writeSync(data: string): void;
  buffer: { x: number; y: number };
  coreService: { isCursorHidden: boolean };
  registerCsiHandler(id: { final: string }, handler: (params: { params: Int32Array }) => boolean): unknown;
}

export const coreOf = (terminal: Terminal): Core => (terminal as unknown as { _core: Core })._core;

/** Unicode 11's widths, and two columns for the emoji that have been added since. */
function useWidths({ unicode }: Terminal): void {
  const register = (provider: IUnicodeVersionProvider): void => {
    const known = provider.wcwidth.bind(provider);
    provider.wcwidth = (code) =>
      code > LAST_REGIONAL_INDICATOR && EMOJI.test(String.fromCodePoint(code)) ? 2 : known(code);
    unicode.register(provider);
    unicode.activeVersion = provider.version;
  };
  new Unicode11Addon().activate({ unicode: { register } });
}

export function open(size: Size): Terminal {
  const terminal = new xterm.Terminal({
    ...size,
    scrollback: SCROLLBACK_ROWS,
    allowProposedApi: true,
    reflowCursorLine: true,
    logLevel: 'off',
  });
  useWidths(terminal);
  for (const [final, max] of Object.entries(MAX_COUNTS)) {
    coreOf(terminal).registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, max);
      return false;
    });
  }
  return terminal;
}

/** Left to itself, xterm drops the text below the cursor, and reflows the cursor's line without the cursor. */
export function resize(terminal: Terminal, { cols, rows }: Size): void {
  const buffer = terminal.buffer.active;
  if (buffer.type === 'alternate') return terminal.resize(cols, rows);
  const cursor = coreOf(terminal).buffer;
  const lineAt = (row: number) => buffer.getLine(buffer.baseY + row);
  let first = cursor.y;
  let last = terminal.rows - 1;
  while (first > -buffer.baseY && lineAt(first)?.isWrapped) first--;
  while (last > cursor.y && !lineAt(last)?.translateToString(true)) last--;
  const offset = (cursor.y - first) * terminal.cols + cursor.x;
  const lineStart = terminal.registerMarker(first - cursor.y);
  if (rows < terminal.rows) cursor.y = last;
  terminal.resize(cols, rows);
  if (!lineStart || lineStart.isDisposed) return;
  let row = lineStart.line - buffer.baseY;
  let col = offset;
  for (; col >= terminal.cols && lineAt(row + 1)?.isWrapped; col -= terminal.cols) row++;
  cursor.y = row < 0 ? 0 : Math.min(row, rows - 1);
  cursor.x = row < 0 ? 0 : Math.min(col, terminal.cols);
  lineStart.dispose();
}
