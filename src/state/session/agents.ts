import { isoOrNull } from '../../model/events.ts';
import type { Agent } from '../../model/schema/session.ts';
import { type AgentProgress, inBackground } from './agent-progress.ts';
import type { SessionContext } from './context.ts';
import { conversationView, currentCall } from './conversation-view.ts';
import type { Conversation } from './conversation.ts';
import { Memo } from './memo.ts';
import type { OpenCall } from '../../status/open-calls.ts';
import type { SessionFacts } from './session-facts.ts';
import type { Subagent } from './subagents.ts';

function agentView(
  subagent: Subagent,
  { status, endMs }: AgentProgress,
  facts: SessionFacts,
  current?: OpenCall,
): Agent {
  const { conversation, conversations, meta, spawn } = subagent;
  const view = conversationView(conversation, conversations, facts.indexes.prices, current);
  return {
    name: subagent.name,
    description: subagent.description,
    status,
    parent_id: subagent.parentId,
    tool_use_id: meta?.toolUseId ?? spawn?.call.id ?? null,
    background: inBackground(subagent),
    run_id: subagent.run,
    phase: subagent.phase,
    worktree: meta?.worktree ?? null,
    started_at: isoOrNull(subagent.startMs),
    ended_at: isoOrNull(endMs),
    usage: facts.usageOf(conversations),
    ...view,
    model: view.model ?? meta?.model ?? null,
  };
}

const views = new Memo<Conversation, Agent>();

/** A session's agents. Of a workflow's hundreds, only those that have changed are made again. */
export function agentViews({ facts, progress, openCalls }: SessionContext): Record<string, Agent> {
  const agents: Record<string, Agent> = {};
  for (const [subagent, now] of progress) {
    const { id, run, conversation, conversations, meta, journal, spawn } = subagent;
    const current = now.status === 'running' ? currentCall(openCalls, id) : undefined;
    const make = (): Agent => agentView(subagent, now, facts, current);
    const changes = conversations.reduce((sum, each) => sum + each.changes, 0);
    const inputs = [changes, now.status, now.endMs, run, meta, journal?.start, spawn?.call, spawn?.result];
    agents[id] = conversation
      ? views.of(conversation, [...inputs, current?.ms, current?.state, current?.call], make)
      : make();
  }
  return agents;
}
