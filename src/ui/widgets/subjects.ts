import { agentName, type Member, refOf, sessionTitle } from '../model/agents.ts';
import type { Definition } from '../model/catalog.ts';
import { type Run, runName } from '../model/runs.ts';
import type { Subject } from './panel.ts';

export function memberSubject(member: Member): Subject {
  const { id, session, agentId, agent } = member;
  // These have panels of their own, and would bury the rest.
  const {
    recent_events: _events,
    agents: _agents,
    workflows: _runs,
    spend_by_minute: _spend,
    ...facts
  } = session;
  return {
    agent: refOf(member),
    project: session.project,
    detail: () => ({
      title: agent ? agentName(agent) : sessionTitle(member),
      source: ['transcript', (agent ?? session).transcript],
      json: agent
        ? { id: agentId, session: id, ...agent, transcript: undefined }
        : { id, ...facts, transcript: undefined },
    }),
  };
}

export const runSubject = (run: Run): Subject => ({
  agent: { session: run.id, agent_id: null, agent: null },
  project: run.session.project,
  detail: () => ({
    title: runName(run),
    source: ['transcript', run.session.transcript],
    json: { run_id: run.runId, session: run.id, ...run.workflow },
  }),
});

/** Any other part of the state. */
export const plainSubject = (title: string, json: unknown, project: string | null = null): Subject => ({
  project,
  detail: () => ({ title, json }),
});

export const definitionSubject = ({ path, ...definition }: Definition): Subject => ({
  project: definition.origin === 'project' ? definition.origin_name : null,
  detail: () => ({ title: definition.name, source: ['file', path], json: definition }),
});
