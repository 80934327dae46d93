import type { Replica } from '../protocol/replica.ts';
import type { View } from './model/view.ts';
import type { Heading } from './paint/borders.ts';
import type { Line } from './paint/line.ts';
import type { Rect, Size } from './paint/painter.ts';

// The contract between the app and the pages that it shows: the tabs, the mirror, a diff, History and a conversation.

/** A rectangle that the painter fills. It is drawn for each frame, at least once a second. Only rows that changed are written. */
export interface Widget {
  /** Unique on its page. */
  readonly id: string;
  /** The body lies below the heading. What does not fit in it is cut off. */
  draw(view: View, body: Rect): Line[];
  /** Gives the widget a titled border as its first row. Called after `draw`. */
  heading?(view: View): Heading;
  wheel?(view: View, rows: number): void;
  /** `x` and `y` are counted from the top left of the body. */
  click?(view: View, x: number, y: number): void;
  /** It was on screen, and no longer is. */
  hidden?(): void;
}

/** Without `size`, a part shares the room that is left by `grow`, which is 1 unless given. */
export type Layout = ({ widget: Widget } | { row: Layout[] } | { column: Layout[] }) & {
  size?: number;
  grow?: number;
};

export interface DialogContent {
  title: string;
  hint: string;
  columns: { width: number; rows: Line[] }[];
}

export interface MessageContent {
  sentences: string[];
}

/** What Ink draws, in the middle of the terminal: the props of one of its components. */
export type Overlay = DialogContent | MessageContent;

/** A box over the page. It takes every key while it is open, and a click outside closes it. */
export interface Dialog {
  /** Called for every frame, with the terminal's size. */
  content(size: Size): DialogContent;
  press(key: string): void;
  wheel(rows: number): void;
  /** Row 0 is the top border. */
  click?(row: number): void;
}

/** One row of a key table, which drives the keys, the footer, the help and the manual. */
export interface Binding {
  /** Characters, or `up down left right pageup pagedown home end enter esc tab shift+tab space backspace ctrl+x`. */
  keys: string[];
  /** How the keys are written, if not as they are named. */
  label?: string;
  help: string;
  /** A word or two for the footer. Without one, the keys are only in the help. */
  hint?: string;
  /** Its hint is among the first to go from a footer that is too narrow. */
  isMinor?: boolean;
  when?(view: View): boolean;
  run(view: View, key: string): void;
}

export interface Page {
  /** Asked for each frame. */
  layout(view: View): Layout;
  /** Tried in order, before the app's own. */
  readonly bindings: Binding[];
  /** Symbols and their meanings, for the help. */
  readonly legend: [symbol: Line, meaning: string][];
  /** Whether characters go into a field now, so that the footer offers none of them as a key. */
  readonly isTyping?: boolean;
  /** Sees each key before the bindings do. True if it has taken the key. */
  capture?(key: string, view: View): boolean;
  /** True if it has taken the text, which may hold anything. */
  paste?(text: string): boolean;
  close?(): void;
}

/** What the app does for a page. A frame is painted after every key and every change of state. */
export interface AppApi {
  readonly replica: Replica;
  /** Paints in this turn of the event loop, however busy the state is. */
  repaint(): void;
  /** Paints as for a change of state: at once if it is quiet, and with the next frame if not. */
  repaintSoon(): void;
  /** Shows a page in place of the tabs. Null closes it. */
  show(page: Page | null): void;
  /** Shows a page over the present one, which `back` returns to as it was. */
  push(page: Page): void;
  back(): void;
  showDialog(dialog: Dialog | null): void;
  /** Shows a message at the bottom for a moment. */
  notify(text: string, durationMs?: number): void;
  /** Asks the terminal to put a text on the clipboard. */
  copy(text: string): void;
  /** With an error, `runViewer` rejects with it once the terminal is restored. */
  quit(error?: Error): void;
}

export function widgetsOf(layout: Layout, widgets: Widget[] = []): Widget[] {
  if ('widget' in layout) widgets.push(layout.widget);
  else for (const part of 'row' in layout ? layout.row : layout.column) widgetsOf(part, widgets);
  return widgets;
}

/** The parts of a layout that are there. */
export const presentParts = (...parts: (Layout | false | null)[]): Layout[] => parts.filter((part) => !!part);
