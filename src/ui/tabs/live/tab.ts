import { runningRuns } from '../../model/runs.ts';
import { linkedWorktrees } from '../../model/services.ts';
import { present } from '../../screen.ts';
import { type CreateTab, snug } from '../tab.ts';
import { createFeed } from './feed.ts';
import { createKnowledge, createRuns, createWorktrees, knowledgeLines } from './glances.ts';
import { createRoster } from './roster.ts';

const MAX_ROSTER_COLUMNS = 72;

export const liveTab: CreateTab = (filter) => {
  const [roster, feed] = [createRoster(), createFeed(filter)];
  const [runs, worktrees, knowledge] = [createRuns(), createWorktrees(), createKnowledge()];
  return {
    name: 'Live',
    filtered: feed,
    layout(view) {
      const { width, height } = view.size;
      const rows = {
        runs: runningRuns(view).length * (view.compact ? 2 : 3),
        worktrees: linkedWorktrees(view).length,
        knowledge: knowledgeLines(view).length,
      };
      const knowledgePart = rows.knowledge > 0 && snug(knowledge, rows.knowledge, 3);
      if (view.sessions.length === 0) return { column: present({ pane: roster }, knowledgePart) };
      if (!view.compact) {
        const left = present(
          { pane: roster },
          rows.runs > 0 && snug(runs, rows.runs, height >= 36 ? 6 : 3),
          rows.worktrees > 0 && snug(worktrees, rows.worktrees, Math.floor(height / 8)),
        );
        const size = Math.min(MAX_ROSTER_COLUMNS, Math.round(width * 0.37));
        return { row: [{ column: left, size }, { column: present({ pane: feed }, knowledgePart) }] };
      }
      const pair = present(rows.runs > 0 && { pane: runs }, rows.worktrees > 0 && { pane: worktrees });
      const roomy = height >= 20;
      return {
        column: present(
          // In steps, so that the feed does not shift with every agent that comes or goes.
          snug(roster, Math.ceil((roster.items(view).length || 8) / 4) * 4, Math.floor(height * 0.42)),
          { pane: feed },
          roomy &&
            pair.length > 0 && { row: pair, size: 1 + Math.min(2, Math.max(rows.runs, rows.worktrees)) },
          roomy && knowledgePart,
        ),
      };
    },
  };
};
