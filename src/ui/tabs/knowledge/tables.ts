import type { Graph, McpServer } from '../../../model/schema/polled.ts';
import { baseName, formatWhen, formatCount, formatElapsed } from '../../format.ts';
import { graphs, type Keyed, mcpServers } from '../../model/services.ts';
import { look } from '../../paint/line.ts';
import { ListPanel } from '../../widgets/list.ts';
import { jsonInfo } from '../../widgets/row-info.ts';
import { serviceBadge, SYMBOL } from '../../widgets/symbols.ts';
import { numberColumn, table, tabular } from '../../widgets/table.ts';

const graphColumns = table<Keyed<Graph>>([
  {
    title: 'project',
    most: 32,
    cell: ({ key, stale }) => [stale && [SYMBOL.stale, ' '], look.knowledge(baseName(key))],
  },
  numberColumn('nodes', 9, ({ nodes }) => look.strong(formatCount(nodes))),
  numberColumn('edges', 9, ({ edges }) => formatCount(edges)),
  numberColumn('communities', 12, ({ communities }) => formatCount(communities), 60),
  numberColumn(
    'scanned',
    12,
    (graph, view) => look.dim(`${formatElapsed(view.msSince(graph.scanned_at))} ago`),
    46,
  ),
]);

export const createGraphs = (): ListPanel<Keyed<Graph>> =>
  new ListPanel({
    title: 'GRAPHIFY',
    sources: ['graphify'],
    items: graphs,
    key: ({ key }) => key,
    ...tabular(graphColumns),
    empty: () => ["Each project's graphify-out/graph.json appears here."],
    rowInfo: (graph) => jsonInfo(baseName(graph.key), graph, graph.key),
  });

const serverColumns = table<McpServer>([
  { title: 'server', grow: 2, most: 32, cell: ({ name }) => name },
  { title: 'status', width: 9, cell: ({ status }) => serviceBadge(status) },
  numberColumn('for', 6, ({ since }, view) => look.dim(formatElapsed(view.msSince(since))), 50),
  {
    title: ' scope',
    width: 14,
    from: 60,
    cell: ({ scope, project }) => look.dim(` ${project === null ? scope : baseName(project)}`),
  },
  { title: 'via', width: 7, from: 100, cell: ({ transport }) => look.dim(transport) },
  {
    title: 'last call',
    grow: 3,
    cell: ({ last_call }, view) =>
      last_call ? [look.dim(formatWhen(last_call.ts, view.nowMs)), ` ${last_call.tool}`] : look.faint('─'),
  },
  { title: 'why', grow: 3, from: 100, cell: ({ detail }) => look.dim(detail ?? '') },
]);

export const createServers = (): ListPanel<Keyed<McpServer>> =>
  new ListPanel<Keyed<McpServer>>({
    title: 'MCP SERVERS',
    badge: (view) => mcpServers(view).length > 0 && look.dim(`${mcpServers(view).length}`),
    sources: ['mcp'],
    items: mcpServers,
    key: ({ key }) => key,
    ...tabular(serverColumns),
    tint: ({ status }) => (status === 'down' ? 'errorTint' : status === 'stale' && 'warnTint'),
    empty: () => ["Servers from .claude.json and from projects' .mcp.json appear here."],
    rowInfo: (server) => jsonInfo(server.name, server, server.project),
  });
