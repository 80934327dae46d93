import type { View } from '../model/view.ts';
import type { Binding } from '../page.ts';
import type { Motion, Panel } from '../widgets/panel.ts';

export interface HistoryMode {
  isTyping: boolean;
  readonly list: Panel;
  read(view: View): void;
  goToPane(view: View): void;
  copy(view: View): void;
  reload(): void;
  back(): void;
  leave(): void;
}

/** The keys of History. While the search field has the focus, it takes every character before they are tried. */
export function historyKeys(page: HistoryMode): Binding[] {
  const moves = (motions: Record<string, Motion>): Pick<Binding, 'keys' | 'run'> => ({
    keys: Object.keys(motions),
    run(view: View, key: string) {
      page.isTyping = false;
      page.list.move(view, motions[key] ?? 0);
    },
  });
  return [
    {
      keys: ['enter', 'L'],
      help: 'Read the conversation, from the match if there is one',
      hint: 'read',
      run: (view) => page.read(view),
    },
    {
      ...moves({ down: 1, up: -1, j: 1, k: -1 }),
      label: '↓/↑ j/k',
      help: 'Next or previous session; leaves the search field',
      hint: 'select',
    },
    {
      ...moves({ pagedown: 'pagedown', pageup: 'pageup', 'ctrl+d': 'pagedown', 'ctrl+u': 'pageup' }),
      label: 'PgDn/PgUp ctrl+d/u',
      help: 'A page down or up',
    },
    {
      ...moves({ g: 'home', G: 'end', home: 'home', end: 'end' }),
      label: 'g/G',
      help: 'Newest or oldest session',
    },
    {
      keys: ['c'],
      help: 'Copy the command that resumes it',
      hint: 'copy resume',
      run: (view) => page.copy(view),
    },
    {
      keys: ['ctrl+y'],
      help: 'The same, while you type',
      get hint() {
        return page.isTyping ? 'copy resume' : undefined;
      },
      run: (view) => page.copy(view),
    },
    { keys: ['o'], help: 'Go to the tmux pane of an open session', run: (view) => page.goToPane(view) },
    { keys: ['/'], help: 'Type a search', hint: 'search', run: () => (page.isTyping = true) },
    {
      keys: ['tab', 'shift+tab'],
      label: 'tab',
      help: 'Between the search field and the list',
      get hint() {
        return page.isTyping ? 'list' : undefined;
      },
      run: () => (page.isTyping = !page.isTyping),
    },
    { keys: ['r', 'ctrl+r'], help: 'Read the history again', run: () => page.reload() },
    { keys: ['esc'], help: 'Clear the search, or go back', hint: 'back', run: () => page.back() },
    { keys: ['q', 'H'], help: 'Back to the tabs', run: () => page.leave() },
  ];
}
