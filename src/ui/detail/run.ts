import { formatElapsed } from '../format.ts';
import { displayName, runTimeMs, sessionTitle, taskOf } from '../model/agents.ts';
import { agentsOfRun, type RunEntry } from '../model/runs.ts';
import { costText } from '../model/usage.ts';
import type { View } from '../model/view.ts';
import { type Line, line } from '../paint/line.ts';
import { runSymbol } from '../widgets/symbols.ts';
import { field } from '../widgets/text-panel.ts';

/** A workflow's run: how it stands, how it ended, and its agents. */
export function runLines(run: RunEntry, view: View, width: number): Line[] {
  const { workflow, session, runId } = run;
  const { status, description, error, result, phases, usage } = workflow;
  const rows = {
    status: `${status} · ${formatElapsed(runTimeMs(view, workflow, session))} · est. ${costText(usage)}`,
    error,
    result,
    description,
    phases: phases?.join(' → '),
  };
  return [
    ...Object.entries(rows).flatMap(([name, value]) => field(name, value, width)),
    ...agentsOfRun(run).flatMap((entry, index) => {
      const { agent } = entry;
      const name = [agent.phase, taskOf(entry, view) ?? displayName(agent).name].filter(Boolean).join(': ');
      return field(index === 0 ? 'agents' : '', line(runSymbol(agent.status, session), ' ', name), width);
    }),
    ...field('session', sessionTitle(run, view), width),
    ...field('run', runId, width),
    ...field('transcript', session.transcript, width),
  ];
}
