import type { View } from '../model/view.ts';
import type { Binding } from '../page.ts';
import type { LiveView } from './live-view.ts';
import type { TerminalList } from './terminal-list.ts';

export interface Controls {
  terminals: TerminalList;
  live: LiveView;
  maximised: boolean;
  /** Whether j, k and the arrows pan rather than select. */
  readonly panning: boolean;
  /** Undoes maximising or focusing, or else returns to the tabs. */
  back(): void;
  leave(): void;
  goToPane(): void;
  refreshList(view: View): void;
}

/** Keys that come in pairs have a direction: -1 for the first of a pair, 1 for the second. */
type Key = Omit<Binding, 'run'> & { act(controls: Controls, direction: number): unknown };

const KEYS: Key[] = [
  {
    keys: ['k', 'j', 'up', 'down'],
    label: 'j/k ↓ ↑',
    help: 'Select a terminal, or pan the focused view',
    hint: 'move',
    act: ({ panning, live, terminals }, step) => (panning ? live.panBy(0, step) : terminals.move(step)),
  },
  {
    keys: ['g', 'G'],
    help: 'Newest or oldest terminal',
    act: ({ terminals }, end) => terminals.choose(end * Infinity),
  },
  {
    keys: ['a'],
    help: 'Active terminals, or all',
    hint: 'all',
    act: ({ terminals }) => (terminals.all = !terminals.all),
  },
  {
    keys: ['z'],
    help: 'Overview of the whole screen',
    hint: 'overview',
    act: ({ live }) => (live.overview = !live.overview),
  },
  {
    keys: ['m', 'enter'],
    help: 'Maximise the view',
    hint: 'max',
    act: (controls) => (controls.maximised = !controls.maximised),
  },
  {
    keys: ['h', 'l', 'left', 'right'],
    label: 'h/l ← →',
    help: 'Pan by a column',
    hint: 'pan',
    act: ({ live }, step) => live.panBy(step, 0),
  },
  {
    keys: ['f'],
    help: 'Keep the cursor in sight',
    hint: 'cursor',
    act: ({ live }) => (live.followCursor = !live.followCursor),
  },
  {
    keys: ['K', 'J', 'shift+up', 'shift+down'],
    label: 'J/K',
    help: 'Pan by a row',
    hint: 'rows',
    act: ({ live }, step) => live.panBy(0, step),
  },
  {
    keys: ['H', 'L'],
    label: 'H/L',
    help: 'Pan sideways by a page',
    act: ({ live }, step) => live.pageBy(step, 0),
  },
  {
    keys: ['pageup', 'pagedown'],
    help: 'Pan up or down by a page',
    act: ({ live }, step) => live.pageBy(0, step),
  },
  {
    keys: ['home', 'end'],
    help: 'Pan to the top or the bottom left',
    act: ({ live }, end) => live.panBy(-Infinity, end * Infinity),
  },
  {
    keys: ['tab', 'shift+tab'],
    label: 'tab',
    help: 'Focus the list or the view',
    hint: 'focus',
    act: ({ live }) => (live.focused = !live.focused),
  },
  {
    keys: ['o'],
    help: "Go to the tmux pane of the terminal's agent",
    hint: 'go there',
    act: (mode) => mode.goToPane(),
  },
  { keys: ['s'], help: 'Go to the tabs', hint: 'tabs', act: (controls) => controls.leave() },
  { keys: ['esc'], help: 'Back', act: (controls) => controls.back() },
];

export const mirrorKeys = (controls: Controls): Binding[] =>
  KEYS.map(({ act, ...binding }) => ({
    ...binding,
    run(view, key) {
      // Several keys can come between two frames.
      controls.refreshList(view);
      act(controls, binding.keys.indexOf(key) % 2 === 0 ? -1 : 1);
    },
  }));

/** The keys as `--help` lists them. */
export const keyTable = (): string[][] =>
  KEYS.map(({ label, keys, help }) => [label ?? keys.join(' '), help]);
