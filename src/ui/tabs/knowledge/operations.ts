import { string } from '../../../formats/json.ts';
import type { Event } from '../../../model/schema/event.ts';
import type { CogneeStore } from '../../../model/schema/polled.ts';
import { baseName, formatCount } from '../../format.ts';
import { memo } from '../../model/memo.ts';
import { perView, type View } from '../../model/view.ts';
import { look, type Part, span } from '../../paint/line.ts';
import { change } from '../../widgets/charts.ts';
import { EVENT_COLUMN, searchText } from '../../widgets/event-cells.ts';
import type { Filter } from '../../widgets/filter.ts';
import { StreamPanel } from '../../widgets/stream.ts';
import { numberColumn, table, tabular } from '../../widgets/table.ts';

const isOperation = ({ type }: Event): boolean => type.startsWith('cognee_') || type.startsWith('graphify_');

export const operations = perView((view) => view.eventsWithOld.filter(isOperation));

export const hasOperation = memo((events: Event[]) => events.some(isOperation));

const opOf = ({ type, payload }: Event): string => string(payload.op) ?? type.replace(/^\w+_/, '');

const WRITES = ['add', 'remember', 'save_interaction'];
const INGESTS = [...WRITES, 'cognify', 'memify'];

/** The newest recent call that has written to a store. */
export const lastIngest = (view: View, { name, project }: CogneeStore): Event | undefined =>
  operations(view).findLast(
    (event) =>
      event.payload.store === name &&
      (project === null || event.project === project) &&
      event.outcome === 'completed' &&
      INGESTS.includes(opOf(event)),
  );

/** Writes are bold, and background work is dim. */
function styledByOp(event: Event, text: string): Part {
  const op = opOf(event);
  if (WRITES.includes(op)) return look.strong(text);
  return span(text, ['cognify', 'memify', 'probe', 'stats'].includes(op) ? { fg: 'dim' } : undefined);
}

function nodesOf({ payload: { nodes, nodes_delta } }: Event): Part {
  if (typeof nodes_delta === 'number') return change(nodes_delta);
  return typeof nodes === 'number' ? formatCount(nodes) : look.faint('─');
}

const storeOf = ({ type, payload, project }: Event): string =>
  type === 'cognee_op'
    ? (string(payload.store) ?? '?')
    : `graph ${baseName(string(payload.project) ?? project)}`;

const { time, outcome, who, took } = EVENT_COLUMN;
const columns = table<Event>([
  time,
  outcome,
  { title: 'store', width: 16, cell: (event) => look.knowledge(storeOf(event)) },
  { title: 'op', width: 8, cell: (event) => styledByOp(event, opOf(event)) },
  { ...who, from: 100 },
  {
    title: 'query',
    cell: (event) => {
      const { query, question, status } = event.payload;
      return styledByOp(event, string(query ?? question ?? status) ?? '');
    },
  },
  { ...took, from: 60 },
  numberColumn('nodes', 8, nodesOf, 70),
]);

export const createOperations = (filter: Filter): StreamPanel =>
  new StreamPanel({
    title: 'RECENT OPS',
    isFiltered: filter.isActive,
    sources: ['transcripts'],
    newestFirst: true,
    items: (view) => filter.select(operations(view), searchText),
    ...tabular(columns),
    empty: () => ["Agents' Cognee calls, and Graphify scans and queries, appear here."],
  });
