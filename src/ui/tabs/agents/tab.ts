import { type CreateTab, snug } from '../tab.ts';
import { createErrors, failures, isAgentFailure } from './errors.ts';
import { createHistory } from './history.ts';
import { createTree } from './tree.ts';

export const agentsTab: CreateTab = (filter) => {
  const [tree, errors] = [createTree(), createErrors()];
  const history = createHistory(filter, (view) => tree.value(view));
  return {
    name: 'Agents',
    filtered: history,
    shows: isAgentFailure,
    layout: (view) =>
      view.compact
        ? {
            column: [
              { pane: tree },
              { pane: history },
              snug(errors, failures(view).length, view.size.height >> 3),
            ],
          }
        : {
            row: [
              { pane: tree, grow: 27 },
              { pane: history, grow: 49 },
              { pane: errors, grow: 24 },
            ],
          },
  };
};
