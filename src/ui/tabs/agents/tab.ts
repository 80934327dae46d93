import { hasNoSession } from '../../model/agents.ts';
import { type CreateTab, fitToRows } from '../tab.ts';
import { createErrors, failures, isAgentFailure } from './errors.ts';
import { createHistory } from './history.ts';
import { createTree } from './tree.ts';

export const agentsTab: CreateTab = (filter) => {
  const tree = createTree();
  const errors = createErrors(filter);
  const history = createHistory(filter, (view) => tree.value(view));
  return {
    name: 'Agents',
    filtered: history,
    empty: { when: hasNoSession, says: 'Sessions appear here, with their subagents, events and errors.' },
    shows: isAgentFailure,
    layout: (view) =>
      view.compact
        ? {
            column: [
              { widget: tree },
              { widget: history },
              fitToRows(errors, failures(view).length, view.size.height >> 3),
            ],
          }
        : {
            row: [
              { widget: tree, grow: 27 },
              { widget: history, grow: 49 },
              { widget: errors, grow: 24 },
            ],
          },
  };
};
