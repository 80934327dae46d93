import type { Event } from '../../../model/schema/event.ts';
import { mergeEvents } from '../../model/merged-events.ts';
import type { View } from '../../model/view.ts';
import { lineWidth, line, type Part, spread } from '../../paint/line.ts';
import { EVENT_COLUMN, searchTextIn, sessionCell } from '../../widgets/event-cells.ts';
import type { Filter } from '../../widgets/filter.ts';
import { StreamPanel } from '../../widgets/stream.ts';
import { table } from '../../widgets/table.ts';

/** The feed is for what happens now. The Activity tab has the rest. */
const FEED_EVENTS = 500;
/** Bookkeeping, and what a workflow's other events repeat. */
const LEFT_OUT = new Set(['token_usage', 'workflow_stage']);

const feedEvents = ({ events }: View): Event[] =>
  mergeEvents(events.slice(-FEED_EVENTS).filter(({ type }) => !LEFT_OUT.has(type)));

const { time, outcome, project, captioned, took } = EVENT_COLUMN;

/** The feed is narrow, so the text runs on into the room that the duration does not need. */
function whatCell(event: Event, view: View, width: number): Part {
  const end = line(took.cell(event, view));
  return spread(captioned.cell(event, view, width - (end.length > 0 ? lineWidth(end) + 1 : 0)), end, width);
}

const columns = table<Event>([
  time,
  outcome,
  project,
  { title: 'session', grow: 0.52, least: 11, most: 30, cell: sessionCell },
  { title: 'what', cell: whatCell },
]);

export const createFeed = (filter: Filter): StreamPanel =>
  new StreamPanel({
    title: 'FEED',
    isFiltered: filter.isActive,
    sources: ['transcripts', 'bus'],
    newestFirst: false,
    items: (view) => filter.select(feedEvents(view), (event) => searchTextIn(view, event)),
    draw: (event, view, width) => [columns.row(event, view, width)],
    empty: () => ['Tool calls, edits, agents and errors appear here as they happen.'],
  });
