import type { SessionEntry, View } from '../../model/view.ts';
import { type CreateTab, snug } from '../tab.ts';
import { createAgents, createModels, createSessions, createTools } from './tables.ts';
import { createTotals, totalLines } from './totals.ts';

export const usageTab: CreateTab = (filter) => {
  const [totals, sessions] = [createTotals(), createSessions(filter)];
  const scope = (view: View): SessionEntry[] => {
    const row = sessions.selected(view);
    return !row ? [] : row.entry ? [row.entry] : view.sessions;
  };
  const [agents, models, tools] = [createAgents(scope), createModels(scope), createTools(scope)];
  return {
    name: 'Usage',
    filtered: sessions,
    layout: (view) => ({
      column: [
        snug(totals, totalLines(view).length, view.size.height >> 2),
        snug(
          sessions,
          Math.max(2, view.sessions.length + 2),
          Math.floor(view.size.height * (view.compact ? 0.34 : 0.4)),
        ),
        view.compact
          ? {
              row: [
                { pane: agents, grow: 7 },
                { pane: models, grow: 7 },
                { pane: tools, grow: 6 },
              ],
            }
          : {
              row: [
                {
                  column: [
                    { pane: agents },
                    snug(models, Math.max(3, models.items(view).length + 1), view.size.height >> 3),
                  ],
                  grow: 3,
                },
                { pane: tools, grow: 2 },
              ],
            },
      ],
    }),
  };
};
