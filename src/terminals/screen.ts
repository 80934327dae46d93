import type { Run, Screen, ScreenPatch, Style } from '../model/schema/screen.ts';

export const PLAIN: Style = Object.freeze({});

/** No real grapheme is longer; a pile of combining marks is cut here. */
const MAX_CELL_CHARS = 32;
/** Controls and direction overrides would act on the viewer's terminal instead of showing in it. */
const NOT_A_GLYPH = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Collects a row's cells, from left to right, into runs. Cells share a run if they share a style object. */
export class RowBuilder {
  private readonly runs: Run[] = [];
  private text = '';
  private style = PLAIN;

  add(chars: string, width: number, style: Style): void {
    const ascii = chars.length === 1 && chars >= ' ' && chars <= '~';
    const text = ascii ? chars : chars.slice(0, MAX_CELL_CHARS).replace(NOT_A_GLYPH, '') || ' '.repeat(width);
    const simple = width === 1 && text.length === 1;
    if (style !== this.style || !simple) this.flush();
    this.style = style;
    if (simple) this.text += text;
    else this.runs.push({ text, width, ...style });
  }

  finish(): Run[] {
    if (this.style === PLAIN) this.text = withoutTrailingSpaces(this.text);
    this.flush();
    return this.runs;
  }

  private flush(): void {
    if (this.text) this.runs.push({ text: this.text, ...this.style });
    this.text = '';
  }
}

/** Unlike `trimEnd`, this keeps no-break and ideographic spaces, which are content. */
function withoutTrailingSpaces(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ') end--;
  return text.slice(0, end);
}

export const runWidth = (run: Run): number => run.width ?? run.text.length;

export const rowText = (runs: Run[]): string => withoutTrailingSpaces(runs.map((run) => run.text).join(''));

export const wholePatch = (screen: Screen): ScreenPatch => ({
  ...screen,
  lines: Object.fromEntries(screen.lines.entries()),
});

/** A row that the patch leaves out stays, and one that it gives as a number has moved from that row. */
export function patched(screen: Screen | null, patch: ScreenPatch): Screen {
  const lines: Run[][] = [];
  for (let row = 0; row < patch.rows; row++) {
    const line = patch.lines[row] ?? row;
    lines.push(typeof line === 'number' ? (screen?.lines[line] ?? []) : line);
  }
  return { ...patch, lines };
}

/** Turns a series of screens into patches. The first has every row. */
export class ScreenDiffer {
  private rows: string[] = [];
  private head = '';

  /** Null if nothing has changed. */
  next({ lines, ...rest }: Screen): ScreenPatch | null {
    const before = this.rows;
    const head = JSON.stringify(rest);
    const changed: ScreenPatch['lines'] = {};
    let same = head === this.head;
    this.head = head;
    this.rows = lines.map((runs, row) => {
      const json = JSON.stringify(runs);
      if (json === before[row]) return json;
      const formerRow = before.indexOf(json);
      changed[row] = formerRow < 0 ? runs : formerRow;
      same = false;
      return json;
    });
    return same ? null : { ...rest, lines: changed };
  }
}
