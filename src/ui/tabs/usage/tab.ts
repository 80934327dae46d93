import { hasNoSession } from '../../model/agents.ts';
import type { SessionEntry, View } from '../../model/view.ts';
import type { Layout } from '../../page.ts';
import { type CreateTab, fitToRows } from '../tab.ts';
import { createQuota, quotaLines } from './quota.ts';
import { createAgents, createModels, createSessions, createTools } from './tables.ts';
import { createTotals, totalLines } from './totals.ts';

export const usageTab: CreateTab = (filter) => {
  const totals = createTotals();
  const quota = createQuota();
  const sessions = createSessions(filter);
  const scope = (view: View): SessionEntry[] => {
    const row = sessions.selected(view);
    return !row ? [] : row.entry ? [row.entry] : view.sessions;
  };
  const agents = createAgents(scope);
  const models = createModels(scope);
  const tools = createTools(scope);
  function breakdowns(view: View): Layout {
    const { width, height } = view.size;
    const all = [
      { widget: agents, grow: 7 },
      { widget: models, grow: 7 },
      { widget: tools, grow: 6 },
    ];
    if (width < 70 && height >= 36) return { column: all };
    if (view.compact || width >= 160) return { row: all };
    const left = [
      { widget: agents },
      fitToRows(models, Math.max(3, models.items(view).length + 1), height >> 3),
    ];
    return {
      row: [
        { column: left, grow: 3 },
        { widget: tools, grow: 2 },
      ],
    };
  }
  return {
    name: 'Usage',
    filtered: sessions,
    empty: {
      when: (view) => hasNoSession(view) && quotaLines(view).length === 0,
      says: 'Tokens, cost and quota appear here once a session has run.',
    },
    layout(view) {
      const { height } = view.size;
      const quotaRows = Math.min(quotaLines(view).length, Math.floor(height * 0.3));
      const top = [
        fitToRows(totals, totalLines(view).length, height >> 2),
        ...(quotaRows > 0 ? [fitToRows(quota, quotaRows, quotaRows)] : []),
      ];
      // In a low terminal the quota takes the place of the breakdowns.
      if (quotaRows > 0 && height < 30) return { column: [...top, { widget: sessions }] };
      const most = Math.floor(height * (view.compact ? 0.34 : 0.4)) - quotaRows;
      return {
        column: [...top, fitToRows(sessions, view.sessions.length + 2, Math.max(4, most)), breakdowns(view)],
      };
    },
  };
};
