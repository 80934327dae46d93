import { anySession } from '../../model/agents.ts';
import { definitions } from '../../model/catalog.ts';
import { dotted, type Line, line, look } from '../../paint/line.ts';
import type { Layout } from '../../page.ts';
import { SYMBOL } from '../../widgets/symbols.ts';
import { TextPanel } from '../../widgets/text-panel.ts';
import { type CreateTab, fitToRows } from '../tab.ts';
import { createPhaseTree } from './phases.ts';
import { createRunList, type WorkflowItem, isRun } from './runs.ts';

const CHECKS_SHOWN = 24;

function schemaStrip(item: WorkflowItem | undefined): Line {
  const checks = item && isRun(item) ? item.workflow.schema_checks : [];
  if (checks.length === 0)
    return [look.dim("Agents' answers that are checked against a schema appear here.")];
  const passes = checks.filter(Boolean).length;
  const ticks = checks.slice(-CHECKS_SHOWN).map((passed) => (passed ? SYMBOL.done : SYMBOL.failed));
  const failed = passes < checks.length && look.error(`${checks.length - passes} failed`);
  return line(ticks, '  ', dotted([look.strong(`${passes}/${checks.length}`), ' pass'], failed));
}

const hasRun = anySession(({ workflows }) => Object.keys(workflows).length > 0);

export const workflowsTab: CreateTab = (filter) => {
  const runs = createRunList(filter);
  const phases = createPhaseTree((view) => runs.selected(view));
  const schema = new TextPanel({
    title: 'SCHEMA VALIDATION',
    lines: (view) => [schemaStrip(runs.selected(view))],
  });
  return {
    name: 'Workflows',
    filtered: runs,
    empty: {
      when: (view) => !hasRun(view) && definitions(view, view.state.catalog.workflows).length === 0,
      says: 'Workflow runs and saved workflow scripts appear here.',
    },
    shows: ({ type }) => type === 'workflow_error',
    layout(view): Layout {
      const right = [{ widget: phases }, { widget: schema, size: 2 }];
      if (!view.compact)
        return {
          row: [
            { widget: runs, grow: 30 },
            { column: right, grow: 70 },
          ],
        };
      return {
        column: [
          fitToRows(runs, Math.max(2, runs.items(view).length * 2), (view.size.height >> 3) * 2),
          ...right,
        ],
      };
    },
  };
};
