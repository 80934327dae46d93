import type { SavedWorkflow } from '../../../state/schema/catalog.ts';
import { definitions } from '../../model/catalog.ts';
import { allRuns, type Run, runKey, runName } from '../../model/runs.ts';
import { look, spread } from '../../paint/line.ts';
import type { Filter } from '../../widgets/filter.ts';
import { ListPanel } from '../../widgets/list.ts';
import { runCard } from '../../widgets/run-card.ts';
import { definitionSubject, runSubject } from '../../widgets/subjects.ts';
import { SYMBOL } from '../../widgets/symbols.ts';
import { filteredBadge, unlessFiltered } from '../filter-line.ts';

/** A run, or a script that is saved for running. */
export type Entry = Run | SavedWorkflow;

export const isRun = (entry: Entry): entry is Run => 'runId' in entry;

const textOf = (entry: Entry): string =>
  isRun(entry)
    ? `${runName(entry)} ${entry.workflow.status} ${entry.workflow.description ?? ''}`
    : `${entry.name} saved ${entry.description ?? ''}`;

export const createRunList = (filter: Filter): ListPanel<Entry> =>
  new ListPanel<Entry>({
    title: 'WORKFLOWS',
    badge: () => filteredBadge(filter.text),
    sources: ['workflows'],
    leads: true,
    items: (view) =>
      filter.select([...allRuns(view), ...definitions(view, view.state.catalog.workflows)], textOf),
    key: (entry) => (isRun(entry) ? runKey(entry) : entry.path),
    draw: (entry, view, width) =>
      isRun(entry)
        ? runCard(entry, view, width).slice(0, view.compact ? 2 : 3)
        : [spread([SYMBOL.idle, ' ', entry.name], look.dim('saved'), width)],
    before: (_entry, _width, view) => !view.compact && [],
    empty: () =>
      unlessFiltered(
        filter.text,
        "Runs of Claude Code's Workflow tool appear here, and the scripts saved in .claude/workflows.",
      ),
    subject: (entry) => (isRun(entry) ? runSubject(entry) : definitionSubject(entry)),
  });
