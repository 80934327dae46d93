import type { Worktree } from '../../../model/schema/polled.ts';
import { baseName, formatCount } from '../../format.ts';
import { nameOfRef } from '../../model/agents.ts';
import { type RunEntry, runKey, runningRuns } from '../../model/runs.ts';
import {
  cogneeStores,
  distinctName,
  graphs,
  type Keyed,
  linkedWorktrees,
  mcpServers,
  type Service,
} from '../../model/services.ts';
import type { View } from '../../model/view.ts';
import { fit, joined, type Line, line, look, type Part, spread } from '../../paint/line.ts';
import { sparkline } from '../../widgets/charts.ts';
import { ListPanel } from '../../widgets/list.ts';
import { runCard } from '../../widgets/run-card.ts';
import { jsonInfo, runInfo } from '../../widgets/row-info.ts';
import { SERVICE_SYMBOL, SYMBOL } from '../../widgets/symbols.ts';
import { TextPanel } from '../../widgets/text-panel.ts';

// The small panels of the Live tab. Each is there only while it has something to show.

export const createRuns = (): ListPanel<RunEntry> =>
  new ListPanel({
    title: 'WORKFLOWS',
    sources: ['workflows'],
    items: runningRuns,
    key: runKey,
    draw: (run, view, width) => runCard(run, view, width).slice(0, view.compact ? 2 : 3),
    empty: () => ['Running workflows appear here.'],
    rowInfo: runInfo,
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
    rowInfo: (tree) => ({ ...jsonInfo(baseName(tree.key), tree, tree.repository), agent: tree.owner }),
  });

/** Services that are down come first, as the line may be cut. */
function serviceMarks(...kinds: Service[][]): Part[] {
  const all = kinds.flatMap((among) =>
    among.map((service) => ({ service, name: distinctName(service, among) })),
  );
  const rank = (service: Service): number => (service.status === 'down' ? 0 : 1);
  return all
    .sort((a, b) => rank(a.service) - rank(b.service))
    .map(({ service, name }) => [SERVICE_SYMBOL[service.status], ` ${name}`, storeSize(service)]);
}

function storeSize(service: Service): Part {
  if (!('nodes' in service) || service.nodes === null) return null;
  return [
    ' ',
    look.strong(formatCount(service.nodes)),
    ' ',
    sparkline(service.history.slice(-8), 'knowledge'),
  ];
}

export function knowledgeLines(view: View): Line[] {
  const stores = cogneeStores(view);
  const servers = mcpServers(view);
  const sizes = graphs(view).map(({ key, nodes }) => [
    `${baseName(key)} `,
    look.strong(formatCount(nodes)),
    look.dim(' nodes'),
  ]);
  const rows: [string | null, Part[]][] = view.compact
    ? [[null, [...serviceMarks(stores, servers), ...sizes]]]
    : [
        ['cognee', serviceMarks(stores)],
        ['graphify', sizes],
        ['mcp', serviceMarks(servers)],
      ];
  return rows
    .filter(([, items]) => items.length > 0)
    .map(([name, items]) => line(name && fit(look.dim(name), 9), joined(items, '  ')));
}

export const createKnowledge = (): TextPanel =>
  new TextPanel({ title: 'KNOWLEDGE', sources: ['cognee', 'graphify', 'mcp'], lines: knowledgeLines });
