import type { Worktree } from '../../../state/schema/polled.ts';
import { baseName, formatCount } from '../../format.ts';
import { nameOfRef } from '../../model/agents.ts';
import { type Run, runKey, runningRuns } from '../../model/runs.ts';
import {
  cogneeStores,
  distinctName,
  graphs,
  type Keyed,
  linkedWorktrees,
  mcpServers,
} from '../../model/services.ts';
import type { View } from '../../model/view.ts';
import { fit, joined, type Line, line, look, type Part, spread } from '../../paint/line.ts';
import { sparkline } from '../../widgets/charts.ts';
import { ListPanel } from '../../widgets/list.ts';
import { runCard } from '../../widgets/run-card.ts';
import { plainSubject, runSubject } from '../../widgets/subjects.ts';
import { SERVICE_SYMBOL, SYMBOL } from '../../widgets/symbols.ts';
import { TextPanel } from '../../widgets/text-panel.ts';

// The small panels of the Live tab. Each is there only while it has something to show.

export const createRuns = (): ListPanel<Run> =>
  new ListPanel({
    title: 'WORKFLOWS',
    sources: ['workflows'],
    items: runningRuns,
    key: runKey,
    draw: (run, view, width) => runCard(run, view, width).slice(0, view.compact ? 2 : 3),
    empty: () => ['Running workflows appear here.'],
    subject: runSubject,
  });

export const createWorktrees = (): ListPanel<Keyed<Worktree>> =>
  new ListPanel({
    title: 'WORKTREES',
    sources: ['worktrees'],
    items: linkedWorktrees,
    key: ({ key }) => key,
    draw({ key, branch, head, owner, stale }, view, width) {
      const name = [baseName(key), look.dim(` ${branch ?? head?.slice(0, 7) ?? '?'}`)];
      return [spread([stale && [SYMBOL.stale, ' '], name], owner && nameOfRef(view, owner), width)];
    },
    empty: () => ['Worktrees added with git appear here.'],
    subject: (tree) => ({ ...plainSubject(baseName(tree.key), tree, tree.repository), agent: tree.owner }),
  });

export function knowledgeLines(view: View): Line[] {
  const row = (name: string, items: Part[]): Line[] =>
    items.length > 0 ? [line(fit(look.dim(name), 9), joined(items, '   '))] : [];
  const stores = cogneeStores(view);
  // What is down comes first, as the line may be cut.
  const servers = mcpServers(view).toSorted(
    (a, b) => Number(b.status === 'down') - Number(a.status === 'down'),
  );
  return [
    ...row(
      'cognee',
      stores.map((store) => [
        SERVICE_SYMBOL[store.status],
        ` ${distinctName(store, stores)}`,
        store.nodes !== null && [
          ' ',
          look.strong(formatCount(store.nodes)),
          ' ',
          sparkline(store.history.slice(-8), 'knowledge'),
        ],
      ]),
    ),
    ...row(
      'graphify',
      graphs(view).map(({ key, nodes }) => [
        `${baseName(key)} `,
        look.strong(formatCount(nodes)),
        look.dim(' nodes'),
      ]),
    ),
    ...row(
      'mcp',
      servers.map((server) => [SERVICE_SYMBOL[server.status], ` ${distinctName(server, servers)}`]),
    ),
  ];
}

export const createKnowledge = (): TextPanel =>
  new TextPanel({ title: 'KNOWLEDGE', sources: ['cognee', 'graphify', 'mcp'], lines: knowledgeLines });
