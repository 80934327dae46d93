import { cogneeStores, graphs, mcpServers } from '../../model/services.ts';
import { type CreateTab, fitToRows } from '../tab.ts';
import { createOperations, hasOperation, operations } from './operations.ts';
import { createStores, storeLines } from './stores.ts';
import { createGraphs, createServers } from './tables.ts';

export const knowledgeTab: CreateTab = (filter) => {
  const stores = createStores();
  const recent = createOperations(filter);
  const graphify = createGraphs();
  const servers = createServers();
  return {
    name: 'Knowledge',
    filtered: recent,
    empty: {
      when: (view) =>
        [mcpServers, cogneeStores, graphs].every((of) => of(view).length === 0) && !hasOperation(view.events),
      says: 'MCP servers, Cognee stores and Graphify graphs appear here.',
    },
    shows: ({ type }) => type === 'mcp_server' || type === 'cognee_op',
    layout(view) {
      const { height } = view.size;
      const tableRows = (count: number): number => (count > 0 ? count + 1 : 1);
      // Without Cognee or Graphify, the servers get the room.
      const busy = operations(view).length > 0;
      return {
        column: [
          fitToRows(stores, storeLines(view).length, Math.floor(height / 4)),
          busy ? { widget: recent } : fitToRows(recent, 1, 1),
          fitToRows(graphify, tableRows(graphs(view).length), Math.floor(height / 8)),
          busy
            ? fitToRows(servers, tableRows(mcpServers(view).length), Math.floor(height / 4))
            : { widget: servers },
        ],
      };
    },
  };
};
