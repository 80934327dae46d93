import type { Event } from '../../../model/schema/event.ts';
import { eventText } from '../../event-text.ts';
import { formatWhen } from '../../format.ts';
import { sessionName } from '../../model/agents.ts';
import { eventKey } from '../../model/event-log.ts';
import { projectOfEvent, nameOfProject } from '../../model/projects.ts';
import { perView, type View } from '../../model/view.ts';
import { type Line, line, look, paragraph, repeat, shorten, spread } from '../../paint/line.ts';
import { eventInfo, isFailure, searchTextIn, whoOf } from '../../widgets/event-cells.ts';
import type { Filter } from '../../widgets/filter.ts';
import { ListPanel } from '../../widgets/list.ts';
import { SYMBOL } from '../../widgets/symbols.ts';

export const isAgentFailure = (event: Event): boolean => event.session !== null && isFailure(event);

export const failures = perView((view) => view.eventsWithOld.filter(isAgentFailure).reverse());

function card(event: Event, view: View, width: number): Line[] {
  const session = look.alarm(sessionName(view, event.session ?? ''));
  const agent = event.subagent_id !== null && look.error(`›${whoOf(event, view)}`);
  const name = [SYMBOL.failed, ' ', shorten([session, agent], view.compact ? width >> 1 : width)];
  const where = look.dim(` ${nameOfProject(projectOfEvent(event, view))}`);
  const time = look.dim(formatWhen(event.ts, view.nowMs));
  if (view.compact) return [spread([name, ' ', eventText(event)], time, width)];
  const [first, ...rest] = paragraph(eventText(event), width - 2);
  const second =
    rest.length > 0 ? [line('  ', shorten(rest.map((row) => [row, ' ']).slice(0, 2), width - 2))] : [];
  return [spread([name, where], time, width), line('  ', first), ...second];
}

export const createErrors = (filter: Filter): ListPanel<Event> =>
  new ListPanel({
    title: 'ERRORS',
    badge: (view) => failures(view).length > 0 && look.alarm(`${failures(view).length}`),
    isFiltered: filter.isActive,
    items: (view) => filter.select(failures(view), (event) => searchTextIn(view, event)),
    key: eventKey,
    draw: card,
    before: (_, width, view) => !view.compact && [repeat('─', width, { fg: 'faint' })],
    empty: () => ['No errors. Failed calls, agents and API requests appear here.'],
    rowInfo: eventInfo,
  });
