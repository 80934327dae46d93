import type { Event } from '../../../model/schema/event.ts';
import { hasNoSession, sessionName } from '../../model/agents.ts';
import { formatCount } from '../../format.ts';
import { ranked } from '../../model/ranked.ts';
import { perView, type View } from '../../model/view.ts';
import { fit, type Line, line, lineWidth, look, shorten, span, tint } from '../../paint/line.ts';
import type { Binding, Widget } from '../../page.ts';
import { agentCell, agentOf, errorRule, EVENT_COLUMN, searchTextIn } from '../../widgets/event-cells.ts';
import { type Choice, Picker } from '../../dialogs/picker.ts';
import { StreamPanel } from '../../widgets/stream.ts';
import { table, tabular } from '../../widgets/table.ts';
import { filterField, filterProblem } from '../../widgets/filter.ts';
import type { CreateTab } from '../tab.ts';

/** A drop-down filter. */
interface Dropdown {
  key: string;
  name: string;
  of(event: Event): string;
  /** How a value is shown, if not as it is. */
  nameOf?(view: View, value: string): string;
  chosen: string | null;
}

const { time, outcome, type, project, text, took } = EVENT_COLUMN;
const columns = table<Event>([
  time,
  outcome,
  { ...type, from: 70 },
  { ...project, from: 110 },
  {
    title: 'session',
    grow: 0.4,
    least: 10,
    most: 28,
    cell: ({ session }, view) => session && sessionName(view, session),
  },
  { title: 'agent', width: 10, from: 70, cell: agentCell },
  text,
  { ...took, from: 90 },
]);

/** A session's title can be a whole sentence. */
const CHOSEN_CELLS = 20;

const dropdownCell = ({ key, name, nameOf, chosen }: Dropdown, view: View): Line =>
  line(
    '  ',
    look.key(key),
    look.dim(` ${name}: `),
    chosen === null
      ? 'all'
      : shorten(span(nameOf?.(view, chosen) ?? chosen, { fg: 'warn', bold: true }), CHOSEN_CELLS),
    look.dim(' ▾'),
  );

export const activityTab: CreateTab = (filter, app) => {
  const dropdowns: Dropdown[] = [
    { key: 'y', name: 'type', of: (event) => event.type, chosen: null },
    { key: 'a', name: 'agent', of: agentOf, chosen: null },
    {
      key: 'e',
      name: 'session',
      of: ({ session }) => session ?? '',
      nameOf: (view, id) => (id === '' ? 'none' : sessionName(view, id)),
      chosen: null,
    },
  ];
  const active = (): boolean => filter.text !== '' || dropdowns.some(({ chosen }) => chosen !== null);
  const narrowed = (view: View, except?: Dropdown): Event[] => {
    const used = dropdowns.filter((each) => each !== except && each.chosen !== null);
    return view.eventsWithOld.filter((event) => used.every(({ of, chosen }) => of(event) === chosen));
  };
  const matches = perView((view) => filter.select(narrowed(view), (event) => searchTextIn(view, event)));

  const stream = new StreamPanel({
    title: 'ACTIVITY',
    isFiltered: active,
    note: (view) =>
      look.dim(
        `${active() ? `${formatCount(matches(view).length)} of ` : ''}${formatCount(view.events.length)} events`,
      ),
    sources: ['transcripts', 'bus', 'workflows'],
    newestFirst: true,
    items: matches,
    draw: tabular(columns).draw,
    before: errorRule,
    empty: () => ['Every event of every source appears here: calls, edits, hooks, tokens, errors.'],
  });

  const pick = (dropdown: Dropdown): Binding => ({
    keys: [dropdown.key],
    help: `choose the ${dropdown.name}`,
    hint: dropdown.name,
    run(view) {
      const events = narrowed(view, dropdown);
      const counts = ranked(events.map((event) => [dropdown.of(event), 1]));
      const choices: Choice[] = [
        [null, events.length, 'all'],
        ...counts.map(([value, count]): Choice => [value, count, dropdown.nameOf?.(view, value) ?? value]),
      ];
      const done = (value: string | null): void => {
        dropdown.chosen = value;
        stream.reset();
        app.showDialog(null);
      };
      app.showDialog(new Picker(dropdown.name.toUpperCase(), choices, dropdown.chosen, done));
    },
  });

  const bar: Widget = {
    id: 'filter bar',
    heading: () => ({
      title: 'FILTER',
      badge: filterProblem(filter),
      note: active() && look.dim('esc clears'),
    }),
    click: () => (filter.editing = true),
    draw(view, { width }) {
      // Match before the heading is drawn, so that it can say that the pattern is too slow.
      matches(view);
      const choices = line(dropdowns.map((dropdown) => dropdownCell(dropdown, view)));
      const room = Math.max(12, Math.min(60, width - 2 - lineWidth(choices)));
      const hint = !filter.editing && filter.text === '' && look.dim('regex');
      const field = fit([filterField(filter, room), hint], room);
      return [shorten([' ', tint(field, filter.editing ? 'selected' : 'surface'), choices], width)];
    },
  };

  return {
    name: 'Activity',
    filtered: stream,
    empty: {
      when: (view) => hasNoSession(view) && view.events.length === 0,
      says: 'Events appear here: calls, edits, hooks, tokens and errors.',
    },
    showsFilter: true,
    shows: () => true,
    bindings: dropdowns.map(pick),
    clear: () => dropdowns.forEach((dropdown) => (dropdown.chosen = null)),
    layout: () => ({ column: [{ widget: bar, size: 2 }, { widget: stream }] }),
  };
};
