import type { Event } from '../../../state/schema/event.ts';
import { baseName, formatElapsed, formatModel, formatPercent, formatTokens, plural } from '../../format.ts';
import { agentName, memberKey, runTimeMs, sessionTitle } from '../../model/agents.ts';
import { contextShare, costText, sumUsage, tokensText } from '../../model/usage.ts';
import { perView, type View } from '../../model/view.ts';
import { dotted, type Line, look } from '../../paint/line.ts';
import { agentCell, EVENT_COLUMN, searchText } from '../../widgets/event-cells.ts';
import type { Filter } from '../../widgets/filter.ts';
import { StreamPanel } from '../../widgets/stream.ts';
import { type Column, table } from '../../widgets/table.ts';
import { filteredBadge, unlessFiltered } from '../filter-line.ts';
import { type Branch, isProject } from './tree.ts';

const { time, outcome, story, took } = EVENT_COLUMN;

const placeOf = ({ session, subagent_id, offset }: Event): string => `${session}/${subagent_id}/${offset}`;

/** A request and the call that it made come from one record, and share a row. */
const requests = perView(
  (view) =>
    new Map(view.events.filter(({ type }) => type === 'token_usage').map((event) => [placeOf(event), event])),
);

function withoutRepeats(events: Event[]): Event[] {
  const calls = new Set(events.filter(({ type }) => type === 'tool_call').map(placeOf));
  return events.filter((event) => event.type !== 'token_usage' || !calls.has(placeOf(event)));
}

const tokens: Column<Event> = {
  title: 'tok',
  width: 6,
  align: 'right',
  cell(event, view) {
    const { tokens_in = 0, tokens_out } =
      (event.type === 'tool_call' && requests(view).get(placeOf(event))) || event;
    return tokens_out !== undefined && look.dim(formatTokens(tokens_in + tokens_out));
  },
};
const agent: Column<Event> = { title: 'agent', width: 9, cell: agentCell };
const OF_MANY = table([time, outcome, agent, story, took, { ...tokens, from: 70 }]);
const OF_ONE = table([time, outcome, story, took, tokens]);

function belongs(event: Event, branch: Branch): boolean {
  if (isProject(branch)) return event.session !== null && event.project === branch.project;
  return event.session === branch.id && (branch.agentId === null || event.subagent_id === branch.agentId);
}

const nameOf = (branch: Branch): string =>
  isProject(branch)
    ? baseName(branch.project)
    : branch.agent
      ? agentName(branch.agent)
      : sessionTitle(branch);

/** The selection's figures, in a line above its events. */
function summary(branch: Branch, view: View): Line {
  const all = isProject(branch)
    ? branch.entries.map(({ session }) => session)
    : [branch.agent ?? branch.session];
  const usage = sumUsage(all.map((each) => each.usage));
  const spent = [look.strong(costText(usage)), `${tokensText(usage)} tok`];
  if (isProject(branch))
    return dotted(...spent, plural(all.length, 'session'), look.dim(branch.project ?? '?'));
  const { session, agent } = branch;
  const { model, context } = agent ?? session;
  return dotted(
    ...spent,
    formatModel(model),
    `ctx ${formatPercent(contextShare(context))}`,
    agent ? formatElapsed(runTimeMs(view, agent)) : session.branch,
    look.dim(agent ? (agent.description ?? '') : branch.id.slice(0, 8)),
  );
}

export function createHistory(filter: Filter, chosen: (view: View) => Branch | undefined): StreamPanel {
  const about = <T>(view: View, tell: (branch: Branch) => T): T | undefined => {
    const branch = chosen(view);
    return branch && tell(branch);
  };
  const columns = (view: View) =>
    about(view, (branch) => !isProject(branch) && branch.agent) ? OF_ONE : OF_MANY;
  return new StreamPanel({
    title: 'HISTORY',
    badge: (view) => filteredBadge(filter.text) || about(view, nameOf),
    sources: ['transcripts', 'bus'],
    newestFirst: true,
    topic: (view) => about(view, (branch) => (isProject(branch) ? `${branch.project}` : memberKey(branch))),
    items: (view) =>
      about(view, (branch) =>
        filter.select(withoutRepeats(view.events.filter((event) => belongs(event, branch))), searchText),
      ) ?? [],
    header: (view, width) => [
      about(view, (branch) => summary(branch, view)) ?? [],
      ...(view.compact ? [] : [columns(view).header(width)]),
    ],
    draw: (event, view, width) => [columns(view).row(event, view, width)],
    empty: (view) =>
      unlessFiltered(
        filter.text,
        chosen(view)
          ? "None of its events is among the session's newest 200."
          : 'The events of the selected project, session or agent appear here.',
      ),
  });
}
