import { detailsOf } from '../../detail/cache.ts';
import { SelectionPanel } from '../../detail/panel.ts';
import { PanePreview } from '../../mirror/preview.ts';
import { createHosts } from '../../widgets/hosts.ts';
import type { CreateTab } from '../tab.ts';
import { createFeed } from './feed.ts';
import { LiveLayout, tableRoom } from './layout.ts';
import type { ReplyOf } from './now.ts';
import { createKnowledge, createRuns, createWorktrees } from './side-panels.ts';
import { SessionTable } from './table.ts';

export const liveTab: CreateTab = (filter, app) => {
  const replyOf: ReplyOf = (view, entry) => detailsOf(app).lastReply(view, entry);
  const table = new SessionTable({ filter, replyOf, room: tableRoom });
  const layout = new LiveLayout({
    table,
    selection: new SelectionPanel(app, (view) => table.selected(view)),
    preview: new PanePreview(app, (view) => table.selected(view)),
    hosts: createHosts(),
    feed: createFeed(filter),
    runs: createRuns(),
    worktrees: createWorktrees(),
    knowledge: createKnowledge(),
  });
  return {
    name: 'Live',
    filtered: table,
    explainsSelection: true,
    bindings: [
      {
        keys: ['n'],
        help: 'next session that needs you',
        hint: 'needs you',
        run: (view) => void (table.selectNextInNeed(view) || app.notify('No session here needs you')),
      },
      { keys: ['S'], help: 'sort by the next column', run: () => table.sortByNextColumn() },
      {
        keys: ['v'],
        help: "the session's tmux pane, or its detail",
        hint: 'preview',
        run: () => (layout.showsPreview = !layout.showsPreview),
      },
    ],
    clear: () => table.reset(),
    layout(view) {
      table.tick(view);
      return layout.of(view);
    },
  };
};
