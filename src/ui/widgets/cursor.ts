import type { Line } from '../paint/line.ts';

/** The selection in a list whose items come and go, and the part of the list that is in view. */
export class Cursor<T> {
  index = 0;
  /** The index of the item on each line that was last drawn. */
  owners: number[] = [];
  /** The key of the item that the user has selected. */
  key: string | null = null;
  /** That item, as it was when it was selected. */
  pinnedItem: T | undefined;
  private top = 0;

  constructor(private readonly keyOf: (item: T) => string) {}

  /** Until it is pinned to an item, the selection stays at one end of the list. */
  get pinned(): boolean {
    return this.key !== null;
  }

  pin(items: T[], index: number): void {
    this.index = Math.max(0, Math.min(items.length - 1, index));
    const item = items[this.index];
    this.pinnedItem = item;
    this.key = item === undefined ? null : this.keyOf(item);
  }

  release(): void {
    this.key = null;
    this.pinnedItem = undefined;
  }

  /** Finds the selected item again. If it has gone, the one in its place takes over. */
  follow(items: T[], defaultEnd: 'start' | 'end'): T | undefined {
    const there = items[this.index];
    if (this.key === null) this.index = defaultEnd === 'start' ? 0 : Math.max(0, items.length - 1);
    else if (items.length > 0 && (there === undefined || this.keyOf(there) !== this.key)) {
      const found = items.findIndex((item) => this.keyOf(item) === this.key);
      // The item stays on its line, unless the head of the list is in view: what arrives there should be seen.
      if (found >= 0 && this.top > 0) this.top = Math.max(0, this.top + found - this.index);
      this.pin(items, found >= 0 ? found : this.index);
    }
    return items[this.index];
  }

  /** The lines in view, scrolled no more than it takes to show the selection. Only those items are drawn. */
  window(count: number, height: number, draw: (index: number) => Line[]): Line[] {
    const rows: [owner: number, line: Line][] = [];
    const rowsOf = (index: number): typeof rows => draw(index).map((line) => [index, line]);
    let first = this.index + 1;
    let next = this.index + 1;
    if (count === 0 || height < 1) return (this.owners = []);
    do rows.unshift(...rowsOf(--first));
    while (first > this.top && rows.length < height);
    while (next < count && rows.length < height) rows.push(...rowsOf(next++));
    const cutBelow = rows.length > height && (next > this.index + 1 || first === this.index);
    while (first > 0 && rows.length < height) rows.unshift(...rowsOf(--first));
    this.top = first;
    const shown = cutBelow ? rows.slice(0, height) : rows.slice(-height);
    this.owners = shown.map(([owner]) => owner);
    return shown.map(([, line]) => line);
  }
}
