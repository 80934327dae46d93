import { parseQuery } from '../../formats/query.ts';
import type { Position } from './pages.ts';
import type { Reader } from './reader.ts';
import type { Place } from './viewport.ts';

/** Towards the start of the conversation, or towards its end. */
export type Direction = -1 | 1;

/** Searches a whole conversation. The daemon finds the entry, and this finds the row in it. */
export class Finder {
  query = '';
  /** The match that the user is at. */
  private found: { cursor: string; row: number } | null = null;

  /** The request that is under way. */
  private asked: object | null = null;

  constructor(private readonly reader: Reader) {}

  get isBusy(): boolean {
    return this.asked !== null;
  }

  get place(): Place | null {
    return this.found && { index: this.reader.indexOf(this.found.cursor), row: this.found.row };
  }

  /** The row on screen of the match that the user is at, or -1. */
  get y(): number {
    const { place } = this;
    return this.reader.shown.findIndex(({ index, row }) => index === place?.index && row === place.row);
  }

  setQuery(query: string): void {
    if (this.asked) this.reader.pages.cancel();
    this.asked = null;
    this.query = query;
    this.reader.terms = parseQuery(query);
    this.found = null;
  }

  /** The next match from the present one if that is on screen, and otherwise from the screen. False if there is none. */
  async next(direction: Direction): Promise<boolean> {
    const { found, reader } = this;
    const from = this.y >= 0 ? found : null;
    if (from && this.showRowIn(from.cursor, direction, from.row)) return true;
    const cursors = reader.shown.flatMap(({ block }) => block.entries.map(({ cursor }) => cursor));
    if (direction === -1) return this.find({ before: from?.cursor ?? this.after(cursors.at(-1)) }, direction);
    const start = from ? this.after(from.cursor) : cursors[0];
    return start !== undefined && this.find({ from: start }, direction);
  }

  /** The last match of the whole conversation. */
  last(): Promise<boolean> {
    return this.find({}, -1);
  }

  /** The place that follows an entry. None follows the last of all. */
  private after(cursor: string | undefined): string | undefined {
    const { entries, about } = this.reader.pages;
    return entries.find((entry) => entry.cursor > (cursor ?? '~'))?.cursor ?? about?.later ?? undefined;
  }

  private async find(position: Position, direction: Direction): Promise<boolean> {
    const asked = (this.asked = { ...position, find: this.query });
    const page = await this.reader.pages.jump(asked);
    if (this.asked === asked) this.asked = null;
    // A failure is shown by the page, and is no proof that there is no match.
    if (!page?.found) return page === null;
    const block = this.reader.blocks[this.reader.indexOf(page.found)];
    if (block) this.reader.setOpen(block, true);
    // A phrase may be broken over two rows, or lie in what is not shown of a call.
    if (block && !this.showRowIn(page.found, direction, -direction * Infinity))
      this.show(page.found, this.reader.rowRangeOf(block, page.found)[0]);
    return true;
  }

  /** Goes to an entry's nearest row with a match past this one, if there is one. */
  private showRowIn(cursor: string, direction: Direction, past: number): boolean {
    const { reader } = this;
    const block = reader.blocks[reader.indexOf(cursor)];
    if (!block) return false;
    const [from, to] = reader.rowRangeOf(block, cursor);
    const rows = reader.rowsOf(block).flatMap((line, row) => {
      const isWanted = row >= from && row < to && direction * row > direction * past;
      return isWanted && reader.matchesIn(line).length > 0 ? row : [];
    });
    const row = direction === 1 ? rows[0] : rows.at(-1);
    if (row !== undefined) this.show(cursor, row);
    return row !== undefined;
  }

  private show(cursor: string, row: number): void {
    const { viewport } = this.reader;
    this.found = { cursor, row };
    viewport.show({ index: this.reader.indexOf(cursor), row }, viewport.height >> 1);
  }
}
