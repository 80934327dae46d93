import type { SavedWorkflow } from '../../../model/schema/catalog.ts';
import { definitions } from '../../model/catalog.ts';
import { allRuns, type RunEntry, runKey, runName } from '../../model/runs.ts';
import { look, spread } from '../../paint/line.ts';
import type { Filter } from '../../widgets/filter.ts';
import { ListPanel } from '../../widgets/list.ts';
import { runCard } from '../../widgets/run-card.ts';
import { definitionInfo, runInfo } from '../../widgets/row-info.ts';
import { SYMBOL } from '../../widgets/symbols.ts';

/** A run, or a script that is saved for running. */
export type WorkflowItem = RunEntry | SavedWorkflow;

export const isRun = (item: WorkflowItem): item is RunEntry => 'runId' in item;

const textOf = (item: WorkflowItem): string =>
  isRun(item)
    ? `${runName(item)} ${item.workflow.status} ${item.workflow.description ?? ''} ${item.session.host ?? ''}`
    : `${item.name} saved ${item.description ?? ''}`;

export const createRunList = (filter: Filter): ListPanel<WorkflowItem> =>
  new ListPanel<WorkflowItem>({
    title: 'WORKFLOWS',
    isFiltered: filter.isActive,
    sources: ['workflows'],
    keepsSelection: true,
    items: (view) =>
      filter.select([...allRuns(view), ...definitions(view, view.state.catalog.workflows)], textOf),
    key: (item) => (isRun(item) ? runKey(item) : item.path),
    draw: (item, view, width) =>
      isRun(item)
        ? runCard(item, view, width).slice(0, view.compact ? 2 : 3)
        : [spread([SYMBOL.idle, ' ', item.name], look.dim('saved'), width)],
    before: (_entry, _width, view) => !view.compact && [],
    empty: () => [
      "Runs of Claude Code's Workflow tool appear here, and the scripts saved in .claude/workflows.",
    ],
    rowInfo: (item) => (isRun(item) ? runInfo(item) : definitionInfo(item)),
  });
