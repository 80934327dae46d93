import { groupBy } from '../../../model/collections.ts';
import type { Usage } from '../../../model/schema/usage.ts';
import { toolName } from '../../event-text.ts';
import { allTokens } from '../../../model/usage/tokens.ts';
import { formatCount, formatModel, formatPercent, plural } from '../../format.ts';
import { agentName, isRunning, mainOf, sessionTitle } from '../../model/agents.ts';
import { ranked } from '../../model/ranked.ts';
import { contextShare } from '../../../model/context-share.ts';
import { projectOf, projectName } from '../../model/projects.ts';
import { cacheHitShare, costText, ownUsage, sumUsage, totalUsage, tokensText } from '../../model/usage.ts';
import { perView, type SessionEntry, type View } from '../../model/view.ts';
import { look, type Part } from '../../paint/line.ts';
import { gauge, meter } from '../../widgets/charts.ts';
import type { Filter } from '../../widgets/filter.ts';
import { ListPanel } from '../../widgets/list.ts';
import { agentInfo, jsonInfo } from '../../widgets/row-info.ts';
import { agentSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { type Column, numberColumn, table, tabular } from '../../widgets/table.ts';

/** The sessions that the lower tables cover. */
type Scope = (view: View) => SessionEntry[];

interface HasUsage {
  usage: Usage;
}

const byCost = ({ usage: a }: HasUsage, { usage: b }: HasUsage): number =>
  (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || allTokens(b) - allTokens(a);

const tokens = (title: string, of: (usage: Usage) => number, from = 0): Column<HasUsage> =>
  numberColumn(title, 7, ({ usage }) => tokensText(usage, of), from);

const cost: Column<HasUsage> = numberColumn('cost', 9, ({ usage }) =>
  (usage.unpriced_models.length > 0 ? look.warn : look.strong)(costText(usage)),
);

/** The first row has no entry: it stands for all sessions. */
export interface SessionRow extends HasUsage {
  entry: SessionEntry | null;
}

const sessionColumns = table<SessionRow>([
  {
    title: 'session',
    most: 70,
    cell: ({ entry }, view): Part =>
      entry
        ? [agentSymbol(mainOf(entry)), sessionTitle(entry, view)]
        : look.strong(`Σ ${plural(view.sessions.length, 'session')}`),
  },
  {
    title: 'project',
    width: 14,
    from: 70,
    cell: ({ entry }, _, width) => entry && look.dim(projectName(entry.session, width)),
  },
  {
    title: 'model',
    width: 11,
    from: 110,
    cell: ({ entry }) => entry && look.dim(formatModel(entry.session.model)),
  },
  {
    title: 'context',
    width: 13,
    from: 50,
    cell: ({ entry }, _, width) => entry && gauge(contextShare(entry.session.context), width),
  },
  tokens('in', (usage) => usage.tokens_in, 60),
  tokens('out', (usage) => usage.tokens_out),
  tokens('cached', (usage) => usage.cache_read, 90),
  numberColumn('hits', 5, ({ usage }) => formatPercent(cacheHitShare(usage)), 96),
  cost,
]);

export const createSessions = (filter: Filter): ListPanel<SessionRow> =>
  new ListPanel<SessionRow>({
    title: 'BY SESSION',
    isFiltered: filter.isActive,
    sources: ['sessions'],
    keepsSelection: true,
    items(view) {
      const entries = filter.select(view.sessions, (entry) =>
        [
          sessionTitle(entry, view),
          projectOf(entry.session),
          projectName(entry.session),
          entry.session.project,
          entry.session.model,
          entry.id,
        ].join(' '),
      );
      const rows = entries.map((entry) => ({ entry, usage: entry.session.usage })).sort(byCost);
      return filter.text || rows.length === 0 ? rows : [{ entry: null, usage: totalUsage(view) }, ...rows];
    },
    key: ({ entry }) => entry?.id ?? '',
    ...tabular(sessionColumns),
    empty: () => ['Sessions appear here with their tokens, cost and context, costliest first.'],
    rowInfo: ({ entry, usage }) => (entry ? agentInfo(mainOf(entry)) : jsonInfo('all sessions', usage)),
  });

interface Share extends HasUsage {
  name: string;
  label: Part;
}

function shareList(title: string, noun: string, shares: (view: View) => Share[]): ListPanel<Share> {
  const items = perView((view) => shares(view).sort(byCost));
  const shareOf = ({ usage }: Share, view: View): number =>
    (usage.cost_usd ?? 0) / (items(view).reduce((sum, other) => sum + (other.usage.cost_usd ?? 0), 0) || 1);
  const columns = table<Share>([
    { title: noun, grow: 2, most: 40, cell: ({ label }) => label },
    { title: 'share', from: 66, cell: (share, view, width) => meter(shareOf(share, view), width, 'info') },
    numberColumn('reqs', 6, ({ usage }) => look.dim(formatCount(usage.requests)), 48),
    tokens('out', (usage) => usage.tokens_out, 56),
    tokens('tokens', allTokens, 32),
    { ...cost, width: 8 },
  ]);
  return new ListPanel<Share>({
    title,
    items,
    key: ({ name }) => name,
    ...tabular(columns),
    empty: () => [`Tokens and cost of each ${noun} appear here.`],
    rowInfo: ({ name, usage }) => jsonInfo(name, usage),
  });
}

export const createAgents = (scope: Scope): ListPanel<Share> =>
  shareList('BY AGENT', 'agent', (view) => {
    const entries = scope(view);
    const types = groupBy(
      entries.flatMap(({ session }) => Object.values(session.agents)),
      agentName,
    );
    const running = new Set(
      entries.flatMap(({ session }) =>
        session.stale ? [] : Object.values(session.agents).filter(isRunning).map(agentName),
      ),
    );
    const main = {
      name: ' main',
      label: ['  ', look.strong('main')],
      usage: sumUsage(entries.map(ownUsage)),
    };
    const others = [...types].map(([name, runs]) => ({
      name,
      label: [
        running.has(name) ? SYMBOL.running : ' ',
        ` ${name}`,
        runs.length > 1 && look.dim(` ×${runs.length}`),
      ],
      usage: sumUsage(runs.map(({ usage }) => usage)),
    }));
    return entries.length > 0 ? [main, ...others] : [];
  });

export const createModels = (scope: Scope): ListPanel<Share> =>
  shareList('BY MODEL', 'model', (view) => {
    const used = scope(view).flatMap(({ session }) => Object.entries(session.usage_by_model));
    return [...groupBy(used, ([model]) => model)].map(([name, parts]) => {
      const usage = sumUsage(parts.map(([, part]) => part));
      return {
        name,
        label: [usage.unpriced_models.length > 0 && look.warn('unpriced '), formatModel(name)],
        usage,
      };
    });
  });

export function createTools(scope: Scope): ListPanel<[string, number]> {
  const calls = perView((view) =>
    ranked(scope(view).flatMap(({ session }) => Object.entries(session.tool_calls))),
  );
  const columns = table<[string, number]>([
    { title: 'tool', grow: 3, most: 36, cell: ([tool]) => toolName(tool) },
    {
      title: '',
      grow: 2,
      from: 28,
      cell: ([, count], view, width) => meter(count / (calls(view)[0]?.[1] ?? count), width, 'info'),
    },
    numberColumn('calls', 6, ([, count]) => formatCount(count)),
  ]);
  return new ListPanel({
    title: 'TOP TOOLS',
    items: calls,
    key: ([tool]) => tool,
    ...tabular(columns),
    empty: () => ['The most used tools appear here.'],
    rowInfo: ([tool, count]) => jsonInfo(tool, { tool, calls: count }),
  });
}
