import type { Event } from '../../../model/schema/event.ts';
import { formatElapsed, formatModel, formatPercent, formatTokens, plural } from '../../format.ts';
import { displayName, agentKey, runTimeMs, sessionTitle, taskOf } from '../../model/agents.ts';
import { contextShare } from '../../../model/context-share.ts';
import { projectOfEvent, nameOfProject } from '../../model/projects.ts';
import { costText, sumUsage, tokensText } from '../../model/usage.ts';
import { callKey, mergeEvents, standsForCall } from '../../model/merged-events.ts';
import { perView, type View } from '../../model/view.ts';
import { dotted, type Line, look } from '../../paint/line.ts';
import { agentCell, EVENT_COLUMN, searchTextIn } from '../../widgets/event-cells.ts';
import type { Filter } from '../../widgets/filter.ts';
import { StreamPanel } from '../../widgets/stream.ts';
import { type Column, table } from '../../widgets/table.ts';
import { type TreeItem, isProject } from './tree.ts';

const { time, outcome, captioned, took } = EVENT_COLUMN;

/** Identifies the log record behind an event. A request and its tool call come from one record, and share a row. */
const recordKey = ({ session, subagent_id, offset }: Event): string => `${session}/${subagent_id}/${offset}`;

/** The events of a project, a session or a subagent, and the request that made each call. */
function historyOf(item: TreeItem, view: View) {
  view.wantEventsOf(isProject(item) ? item.entries : [item]);
  const events = view.events.filter((event) =>
    isProject(item)
      ? event.session !== null && projectOfEvent(event, view) === item.project
      : event.session === item.id && (item.agentId === null || event.subagent_id === item.agentId),
  );
  const isRequest = ({ type }: Event): boolean => type === 'token_usage';
  const calls = new Map(
    events.filter(({ type }) => type === 'tool_call').map((call) => [callKey(call), recordKey(call)]),
  );
  const records = new Set(calls.values());
  const requests = new Map(events.filter(isRequest).map((event) => [recordKey(event), event]));
  return {
    events: mergeEvents(events.filter((event) => !isRequest(event) || !records.has(recordKey(event)))),
    requestOf: (event: Event) => requests.get(calls.get(callKey(event)) ?? ''),
  };
}

function columnsWith(requestOf: (call: Event, view: View) => Event | undefined) {
  const agent: Column<Event> = { title: 'agent', width: 9, cell: agentCell };
  const tokens: Column<Event> = {
    title: 'tok',
    width: 6,
    align: 'right',
    cell(event, view) {
      const { tokens_in = 0, tokens_out } = (standsForCall(event) && requestOf(event, view)) || event;
      return tokens_out !== undefined && look.dim(formatTokens(tokens_in + tokens_out));
    },
  };
  return {
    ofMany: table([time, outcome, agent, captioned, took, { ...tokens, from: 70 }]),
    ofOne: table([time, outcome, captioned, took, tokens]),
  };
}

const nameOf = (item: TreeItem, view: View): string =>
  isProject(item)
    ? nameOfProject(item.project)
    : item.agent
      ? displayName(item.agent, taskOf(item, view)).name
      : sessionTitle(item, view);

/** The selection's figures, in a line above its events. */
function summary(item: TreeItem, view: View): Line {
  const all = isProject(item) ? item.entries.map(({ session }) => session) : [item.agent ?? item.session];
  const usage = sumUsage(all.map((each) => each.usage));
  const spent = [look.strong(costText(usage)), `${tokensText(usage)} tok`];
  if (isProject(item)) return dotted(...spent, plural(all.length, 'session'), look.dim(item.project ?? '?'));
  const { session, agent } = item;
  const { model, context } = agent ?? session;
  return dotted(
    ...spent,
    formatModel(model),
    `ctx ${formatPercent(contextShare(context))}`,
    agent ? formatElapsed(runTimeMs(view, agent, session)) : session.branch,
    look.dim(agent ? (taskOf(item, view) ?? '') : view.shortId(item.id)),
  );
}

export function createHistory(filter: Filter, chosen: (view: View) => TreeItem | undefined): StreamPanel {
  const about = <T>(view: View, tell: (item: TreeItem) => T): T | undefined => {
    const item = chosen(view);
    return item && tell(item);
  };
  const history = perView((view) => about(view, (item) => historyOf(item, view)));
  const { ofMany, ofOne } = columnsWith((call, view) => history(view)?.requestOf(call));
  const columns = (view: View) => (about(view, (item) => !isProject(item) && item.agent) ? ofOne : ofMany);
  return new StreamPanel({
    title: 'HISTORY',
    isFiltered: filter.isActive,
    badge: (view) => about(view, (item) => nameOf(item, view)),
    sources: ['transcripts', 'bus'],
    newestFirst: true,
    contentKey: (view) => about(view, (item) => (isProject(item) ? `${item.project}` : agentKey(item))),
    items: (view) => filter.select(history(view)?.events ?? [], (event) => searchTextIn(view, event)),
    header: (view, width) => [
      about(view, (item) => summary(item, view)) ?? [],
      ...(view.compact ? [] : [columns(view).header(width)]),
    ],
    draw: (event, view, width) => [columns(view).row(event, view, width)],
    empty: (view) => [
      chosen(view)
        ? "None of its events is among the session's newest 200."
        : 'The events of the selected project, session or agent appear here.',
    ],
  });
}
