import type { View } from '../model/view.ts';
import type { Binding } from '../page.ts';
import type { Direction } from './finder.ts';
import type { Reader } from './reader.ts';

export interface LogMode {
  readonly reader: Reader;
  readonly hasQuery: boolean;
  /** What Enter would do, if anything. */
  readonly openHint: string | undefined;
  isHeld(view: View): boolean;
  scroll(rows: number): void;
  moveMark(step: Direction): void;
  open(): void;
  editQuery(): void;
  findNext(direction: Direction): void;
  goToUnread(): void;
  goToPane(view: View): void;
  openDiff(): void;
  back(): void;
  leave(): void;
}

/** The keys of a conversation, which drive its footer and its help too. */
export function logKeys(page: LogMode): Binding[] {
  const { reader } = page;
  const pageRows = (): number => Math.max(1, reader.viewport.height - 2);
  const isHeld = (view: View): boolean => page.isHeld(view);
  return [
    {
      keys: ['j', 'k', 'down', 'up'],
      label: 'j/k ↓/↑',
      help: 'Scroll',
      run: (_, key) => page.scroll(key === 'j' || key === 'down' ? 1 : -1),
    },
    {
      keys: ['pagedown', 'pageup', 'ctrl+d', 'ctrl+u', 'space', 'b'],
      label: 'PgDn/PgUp ctrl+d/u space/b',
      help: 'A page down or up',
      run: (_, key) =>
        void reader.viewport.scroll(['pagedown', 'ctrl+d', 'space'].includes(key) ? pageRows() : -pageRows()),
    },
    {
      keys: ['n', 'N'],
      label: 'n/N',
      help: 'The match before, or the one after',
      hint: 'older/newer',
      when: () => page.hasQuery,
      run: (_, key) => page.findNext(key === 'n' ? -1 : 1),
    },
    {
      keys: ['enter'],
      help: 'Open the marked calls or subagent',
      get hint() {
        return page.openHint;
      },
      run: () => page.open(),
    },
    {
      keys: ['[', ']'],
      label: '[/]',
      help: 'Previous or next turn',
      hint: 'turn',
      run: (_, key) => void reader.goToTurn(key === ']' ? 1 : -1),
    },
    {
      keys: ['/'],
      help: 'Search the whole conversation, upwards',
      hint: 'search',
      run: () => page.editQuery(),
    },
    { keys: ['g', 'home'], label: 'g Home', help: 'The start', run: () => void reader.goToStart() },
    {
      keys: ['G', 'end'],
      label: 'G End',
      help: 'The end, which follows a live session',
      get hint() {
        return reader.viewport.isFollowing ? undefined : 'end';
      },
      run: () => void reader.goToEnd(),
    },
    {
      keys: ['u'],
      help: 'Where the unread part begins',
      get hint() {
        return reader.firstUnread && 'unread';
      },
      run: () => page.goToUnread(),
    },
    {
      keys: ['tab', 'shift+tab'],
      help: 'Move the mark ┃',
      get hint() {
        return reader.openables.length > 1 ? 'mark' : undefined;
      },
      run: (_, key) => page.moveMark(key === 'tab' ? 1 : -1),
    },
    { keys: ['z'], help: 'Open or close all calls', hint: 'all calls', run: () => reader.toggleAll() },
    {
      keys: ['o'],
      help: "Go to the session's tmux pane",
      hint: 'go there',
      when: isHeld,
      run: (view) => page.goToPane(view),
    },
    { keys: ['d'], help: "The session's diff", hint: 'diff', when: isHeld, run: () => page.openDiff() },
    { keys: ['q', 'L'], help: 'Back', run: () => page.leave() },
    { keys: ['esc'], help: 'Clear the search, or go back', hint: 'back', run: () => page.back() },
  ];
}
