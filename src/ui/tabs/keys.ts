import type { View } from '../model/view.ts';
import type { Binding } from '../page.ts';
import type { Motion } from '../widgets/panel.ts';
import { StreamPanel } from '../widgets/stream.ts';
import { TreePanel } from '../widgets/tree.ts';
import type { Navigation } from './navigation.ts';

/** The keys of the tabs. With the app's, they drive the footer, the help and the table in the manual. */
export function tabKeys(tabs: Navigation): Binding[] {
  const focus = (view: View) => tabs.current.focus(view);
  const move = (motion: Motion) => (view: View) => focus(view)?.move(view, motion);
  const sideways = (open: boolean) => (view: View) => {
    const panel = focus(view);
    if (!(panel instanceof TreePanel && panel.fold(view, open))) tabs.current.cycle(view, open ? 1 : -1);
  };
  const numbers = tabs.all.map((_, index) => `${index + 1}`);
  const ownKeys = tabs.all.flatMap((open) =>
    (open.tab.bindings ?? []).map((binding) => ({
      ...binding,
      help: `${open.tab.name}: ${binding.help}`,
      when: () => tabs.current === open,
    })),
  );
  return [
    {
      keys: numbers,
      label: `1-${numbers.length}`,
      help: 'Go to a tab',
      hint: 'tabs',
      isMinor: true,
      run: (_, key) => tabs.go(Number(key) - 1),
    },
    {
      keys: ['[', ']'],
      help: 'Previous or next tab',
      run: (_, key) => tabs.go(tabs.all.indexOf(tabs.current) + (key === ']' ? 1 : -1)),
    },
    {
      keys: ['j', 'k', 'down', 'up'],
      label: 'j/k ↓/↑',
      help: 'Next or previous row',
      run: (view, key) => move(key === 'j' || key === 'down' ? 1 : -1)(view),
    },
    {
      keys: ['pagedown', 'pageup', 'ctrl+d', 'ctrl+u'],
      label: 'PgDn/PgUp ctrl+d/u',
      help: 'A page down or up',
      run: (view, key) => move(key === 'pagedown' || key === 'ctrl+d' ? 'pagedown' : 'pageup')(view),
    },
    { keys: ['home', 'g'], label: 'Home g', help: 'First row, or oldest event', run: move('home') },
    {
      keys: ['end', 'G'],
      label: 'End G',
      help: 'Last row, or follow new events again',
      run: move('end'),
    },
    {
      keys: ['tab', 'shift+tab'],
      help: 'Next or previous panel',
      hint: 'pane',
      isMinor: true,
      when: (view) => tabs.current.panels(view).length > 1,
      run: (view, key) => tabs.current.cycle(view, key === 'tab' ? 1 : -1),
    },
    {
      keys: ['h', 'l', 'left', 'right'],
      label: 'h/l ←/→',
      help: 'Close or open a node, else change panel',
      run: (view, key) => sideways(key === 'l' || key === 'right')(view),
    },
    {
      keys: ['space'],
      help: 'Open or close a node; pause a stream',
      run(view) {
        const panel = focus(view);
        if (panel instanceof TreePanel) panel.fold(view, 'toggle');
        else if (panel instanceof StreamPanel) panel.move(view, panel.paused ? 'end' : 0);
      },
    },
    {
      keys: ['enter'],
      help: 'Show or hide the detail of the row',
      hint: 'detail',
      run: (view) => tabs.toggleDetail(view),
    },
    {
      keys: ['J', 'K'],
      label: 'J/K',
      help: 'Scroll the detail',
      hint: 'scroll detail',
      when: () => tabs.detailOpen,
      run: (view, key) => tabs.detail.move(view, key === 'J' ? 1 : -1),
    },
    {
      keys: ['x'],
      help: 'The detail as raw JSON, or for reading',
      hint: 'json',
      when: () => tabs.detailOpen,
      run: () => (tabs.detail.showsJson = !tabs.detail.showsJson),
    },
    {
      keys: ['/'],
      help: 'Filter by a regular expression',
      hint: 'filter',
      run: () => tabs.current.editFilter(),
    },
    {
      keys: ['o'],
      help: "Go to the selected agent's tmux pane",
      hint: 'go there',
      run: (view) => tabs.goToPane(view),
    },
    {
      keys: ['L'],
      help: "Read the selected agent's conversation",
      hint: 'read',
      run: (view) => tabs.openLog(view),
    },
    {
      keys: ['d'],
      help: "The diff of the selected agent's session",
      hint: 'diff',
      run: (view) => tabs.openDiff(view),
    },
    {
      keys: ['H'],
      help: 'History: list and search all past sessions',
      hint: 'history',
      run: () => tabs.openHistory(),
    },
    {
      keys: ['c'],
      help: 'Copy the command that resumes an ended session',
      hint: 'copy resume',
      when: (view) => tabs.resumeCommand(view) !== null,
      run: (view) => void tabs.copyResumeCommand(view),
    },
    {
      keys: ['s'],
      help: "Mirror terminals, starting with the selected agent's",
      hint: 'terminals',
      run: (view) => tabs.openDashboard(view),
    },
    ...ownKeys,
    { keys: ['esc'], help: 'Close, zoom out, or clear filters', run: (view) => tabs.back(view) },
    {
      keys: ['p'],
      help: 'This project only, or all of them',
      hint: 'project',
      isMinor: true,
      run: (view) => tabs.toggleProject(view),
    },
    {
      keys: ['t'],
      help: 'Newest or oldest event first',
      hint: 'order',
      isMinor: true,
      when: (view) => tabs.current.streams(view).length > 0,
      run: (view) => tabs.current.streams(view).forEach((stream) => stream.reverse()),
    },
    {
      keys: ['z'],
      help: 'Zoom the panel or the detail',
      hint: 'zoom',
      isMinor: true,
      run: () => (tabs.zoomed = !tabs.zoomed),
    },
  ];
}
