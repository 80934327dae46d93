import type { Line } from '../paint/line.ts';

/** A row of one of the blocks, by its index. */
export interface Place {
  index: number;
  row: number;
}

export interface ShownRow<Block> extends Place {
  block: Block;
  line: Line;
}

/** Blocks with keys that sort, and their rows. Only those near the screen are ever laid out. */
export interface Content<Block> {
  blocks: Block[];
  rowsOf(block: Block): Line[];
  /** Whether the first block is the start of the whole, and the last its end. */
  hasStart: boolean;
  hasEnd: boolean;
}

/** Which rows are on screen. It holds on to a block and not to a row's number, since blocks come and go above it. */
export class Viewport<Block extends { key: string }> {
  height = 1;
  /** The top row. Null while it stays at the end. `rowsLeft` finds the row again in a block that has grown at its start. */
  private anchor: { key: string; row: number; rowsLeft?: number } | null = null;

  /** What a key could not scroll, since those blocks had not come yet. */
  private owedRows = 0;

  constructor(private readonly content: () => Content<Block>) {}

  get isFollowing(): boolean {
    return this.anchor === null;
  }

  follow(): void {
    this.anchor = null;
    this.owedRows = 0;
  }

  /** Puts the block that has this key, or else the one before, at the top. */
  showKey(key: string): void {
    this.anchor = { key, row: 0 };
    this.owedRows = 0;
  }

  /** Puts a place this many rows below the top. */
  show(place: Place, rowsAbove = 0): void {
    const { blocks, rowsOf } = this.content();
    const { index, row } = this.step(place, -rowsAbove).place;
    const block = blocks[index];
    this.owedRows = 0;
    if (block) this.anchor = { key: block.key, row, rowsLeft: rowsOf(block).length - row };
  }

  /** False if it could not move. */
  scroll(rows: number): boolean {
    const before = this.top();
    const { place, rowsShort } = this.step(before, rows + this.owedRows);
    this.show(place);
    const after = this.top();
    this.show(after);
    const { hasStart, hasEnd } = this.content();
    if (rowsShort < 0 ? !hasStart : !hasEnd)
      this.owedRows = Math.max(-this.height, Math.min(rowsShort, this.height));
    return before.index !== after.index || before.row !== after.row;
  }

  indexOf(key: string): number {
    return Math.max(
      0,
      this.content().blocks.findLastIndex((block) => block.key <= key),
    );
  }

  /** Whether a screenful is loaded above the screen, and below it. */
  spare(): { above: boolean; below: boolean } {
    const top = this.top();
    return {
      above: this.step(top, -this.height).rowsShort === 0,
      below: this.step(top, 2 * this.height).rowsShort === 0,
    };
  }

  /** The rows on screen. Once the end is among them, it stays there. */
  rows(): ShownRow<Block>[] {
    const { blocks, rowsOf, hasEnd } = this.content();
    if (this.owedRows !== 0) this.scroll(0);
    const top = this.top();
    if (hasEnd && this.owedRows === 0 && this.step(top, this.height).rowsShort > 0) this.follow();
    const shown: ShownRow<Block>[] = [];
    for (let index = top.index; index < blocks.length && shown.length < this.height; index++) {
      const block = blocks[index] as Block;
      const from = index === top.index ? top.row : 0;
      const lines = rowsOf(block).slice(from, from + this.height - shown.length);
      shown.push(...lines.map((line, at) => ({ block, index, row: from + at, line })));
    }
    return shown;
  }

  top(): Place {
    const { blocks, rowsOf, hasEnd } = this.content();
    const last = (): Place => this.step({ index: blocks.length, row: 0 }, -this.height).place;
    if (!this.anchor) return last();
    const { key, row, rowsLeft } = this.anchor;
    const index = this.indexOf(key);
    const block = blocks[index];
    const count = block ? rowsOf(block).length : 0;
    const wanted = block?.key === key ? row : rowsLeft === undefined ? 0 : count - rowsLeft;
    const place = { index, row: Math.max(0, Math.min(wanted, count - 1)) };
    return hasEnd && this.step(place, this.height).rowsShort > 0 ? last() : place;
  }

  /** The place so many rows on, or the first or last row if there are too few. */
  private step(from: Place, rows: number): { place: Place; rowsShort: number } {
    const { blocks, rowsOf } = this.content();
    const countAt = (index: number): number => (blocks[index] ? rowsOf(blocks[index]).length : 0);
    let { index } = from;
    let row = from.row + rows;
    while (row < 0 && index > 0) row += countAt(--index);
    while (row >= countAt(index) && index < blocks.length - 1) row -= countAt(index++);
    const clamped = Math.max(0, Math.min(row, countAt(index) - 1));
    return { place: { index, row: clamped }, rowsShort: row - clamped };
  }
}
