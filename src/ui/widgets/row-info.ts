import { sessionPage } from '../detail/page.ts';
import { runLines } from '../detail/run.ts';
import { agentName, type AgentEntry, refOf, sessionTitle, taskOf } from '../model/agents.ts';
import type { Definition } from '../model/catalog.ts';
import { projectOf } from '../model/projects.ts';
import { type RunEntry, runName } from '../model/runs.ts';
import type { RowInfo } from './panel.ts';

export function agentInfo(agentEntry: AgentEntry): RowInfo {
  const { id, session, agentId, agent } = agentEntry;
  // Left out of the JSON: these are long, and have panels of their own.
  const {
    recent_events: _events,
    agents: _agents,
    workflows: _runs,
    spend_by_minute: _spend,
    ...facts
  } = session;
  return {
    agent: refOf(agentEntry),
    project: projectOf(session),
    detail: (view) => ({
      title: agent ? agentName(agent) : sessionTitle(agentEntry, view),
      source: ['transcript', (agent ?? session).transcript],
      lines: (view, width, details) =>
        sessionPage(agentEntry, details.get(view, agentEntry), {
          width,
          nowMs: view.nowMs,
          label: agent ? taskOf(agentEntry, view) : sessionTitle(agentEntry, view),
        }),
      json: agent
        ? { id: agentId, session: id, ...agent, transcript: undefined }
        : { id, ...facts, transcript: undefined },
    }),
  };
}

export const runInfo = (run: RunEntry): RowInfo => ({
  agent: { session: run.id, agent_id: null, agent: null },
  project: projectOf(run.session),
  detail: () => ({
    title: runName(run),
    source: ['transcript', run.session.transcript],
    lines: (view, width) => runLines(run, view, width),
    json: { run_id: run.runId, session: run.id, ...run.workflow },
  }),
});

/** For any other row: its detail lists the fields of this value. */
export const jsonInfo = (title: string, json: unknown, project: string | null = null): RowInfo => ({
  project,
  detail: () => ({ title, json }),
});

export const definitionInfo = ({ path, ...definition }: Definition): RowInfo => ({
  project: definition.origin === 'project' ? definition.origin_name : null,
  detail: () => ({ title: definition.name, source: ['file', path], json: definition }),
});
