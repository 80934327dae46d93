import type { View } from '../model/view.ts';
import { blank, type Line, line, lineWidth, look } from '../paint/line.ts';
import type { Filter } from './filter.ts';
import { ListPanel, type ListSpec } from './list.ts';
import type { RowInfo } from './panel.ts';
import { TextPanel } from './text-panel.ts';

const MAX_INDENT_LEVELS = 6;

export interface TreeNode<T> {
  key: string;
  value: T;
  children?: TreeNode<T>[];
  /** Until the user opens it. */
  closed?: boolean;
}

export interface TreeRow<T> extends TreeNode<T> {
  depth: number;
  /** Null for a leaf. */
  open: boolean | null;
}

interface TreeSpec<T> extends Omit<ListSpec<TreeRow<T>>, 'items' | 'key' | 'draw' | 'rowInfo'> {
  roots(view: View): TreeNode<T>[];
  draw(value: T, view: View, width: number, selected: boolean): Line[];
  rowInfo(value: T, view: View): RowInfo;
  /** Keeps the nodes whose text matches, with all that is above and below them. */
  search?: { filter: Filter; text(value: T): string };
}

const descendants = <T>(nodes: TreeNode<T>[]): TreeNode<T>[] =>
  nodes.flatMap((node) => [node, ...descendants(node.children ?? [])]);

function pruned<T>(nodes: TreeNode<T>[], matches: Set<TreeNode<T>>): TreeNode<T>[] {
  return nodes.flatMap((node) => {
    if (matches.has(node)) return node;
    const children = pruned(node.children ?? [], matches);
    return children.length > 0 ? { ...node, children, closed: false } : [];
  });
}

/** A list of nodes that open and close. */
export class TreePanel<T> extends ListPanel<TreeRow<T>> {
  /** What the user has opened or closed. */
  private readonly folds = new Map<string, boolean>();

  constructor(private readonly tree: TreeSpec<T>) {
    super({
      ...tree,
      isFiltered: tree.search?.filter.isActive,
      items: (view) => this.rows(this.roots(view), 0),
      key: (row) => row.key,
      rowInfo: (row, view) => tree.rowInfo(row.value, view),
      draw({ value, depth, open }, view, width, selected) {
        const indent = blank(2 * Math.min(depth, MAX_INDENT_LEVELS));
        const lead = line(indent, open === null ? '  ' : look.dim(open ? '▾ ' : '▸ '));
        const rows = tree.draw(value, view, width - lineWidth(lead), selected);
        return rows.map((row, index) => line(index === 0 ? lead : blank(lineWidth(lead)), row));
      },
    });
  }

  value(view: View): T | undefined {
    return this.selected(view)?.value;
  }

  /** A panel of text about the selected node. */
  textPanel(title: string, empty: string, lines: (value: T, view: View, width: number) => Line[]): TextPanel {
    return new TextPanel({
      title,
      empty,
      contentKey: (view) => this.selected(view)?.key,
      lines: (view, { width }) => {
        const row = this.selected(view);
        return row ? lines(row.value, view, width) : [];
      },
    });
  }

  /** Opens or closes the selected node; closing a closed one selects its parent. False if nothing changed. */
  fold(view: View, open: boolean | 'toggle'): boolean {
    const row = this.selected(view);
    if (!row) return false;
    if (row.open !== null && row.open !== open) {
      this.move(view, 0);
      this.folds.set(row.key, !row.open);
      return true;
    }
    if (open !== false || row.depth === 0) return false;
    const rows = this.items(view);
    const parent = rows.slice(0, this.cursor.index).findLastIndex(({ depth }) => depth < row.depth);
    this.cursor.pin(rows, parent);
    return true;
  }

  /** A new search shows its matches, whatever was closed, and selects the first. */
  override reset(): void {
    super.reset();
    if (this.tree.search?.filter.text) this.folds.clear();
  }

  override selected(view: View): TreeRow<T> | undefined {
    const row = super.selected(view);
    if (this.cursor.pinned || !this.tree.search?.filter.text) return row;
    const rows = this.items(view);
    const firstMatch = rows.findIndex(({ open }) => open !== true);
    this.cursor.pin(rows, firstMatch);
    return rows[this.cursor.index];
  }

  private roots(view: View): TreeNode<T>[] {
    const { roots, search } = this.tree;
    const nodes = roots(view);
    if (!search?.filter.text) return nodes;
    const matches = search.filter.select(descendants(nodes), ({ value }) => search.text(value));
    return pruned(nodes, new Set(matches));
  }

  private rows(nodes: TreeNode<T>[], depth: number): TreeRow<T>[] {
    return nodes.flatMap((node) => {
      const { children = [] } = node;
      // A node that would close by itself, as a session does at its end, stays open around the selection.
      const opens = (): boolean =>
        !node.closed ||
        (this.cursor.pinned && descendants(children).some(({ key }) => key === this.cursor.key));
      const open = children.length > 0 ? (this.folds.get(node.key) ?? opens()) : null;
      return [{ ...node, depth, open }, ...(open ? this.rows(children, depth + 1) : [])];
    });
  }
}
