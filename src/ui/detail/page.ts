import { groupOf } from '../../model/counts.ts';
import { formatElapsed, formatModel, formatTokens, jumpCommandOf, plural, pathOn } from '../format.ts';
import { type AgentEntry, displayName } from '../model/agents.ts';
import { costText } from '../model/usage.ts';
import { type Line, paragraph } from '../paint/line.ts';
import { blocks, field } from '../widgets/text-panel.ts';
import type { Fetched } from './cache.ts';
import { explanation, type LayoutOptions } from './layout.ts';

const words = (...parts: (string | null | false | undefined)[]): string => parts.filter(Boolean).join(' · ');

function statusText({ session, agent }: AgentEntry, nowMs: number): string {
  if (groupOf(session) === 'stale') return 'stale';
  const since = agent ? (agent.ended_at ?? agent.started_at) : session.status_since;
  const status = agent?.status ?? `${session.status}${session.status_guessed ? ' (a guess)' : ''}`;
  return words(
    since ? `${status} for ${formatElapsed(nowMs - Date.parse(since))}` : status,
    !agent && session.attention?.kind,
  );
}

function facts(entry: AgentEntry, width: number): Line[] {
  const { id, session, agentId, agent } = entry;
  const { model, context, usage, tool_calls, tool_outcomes, transcript } = agent ?? session;
  const calls = Object.entries(tool_calls).sort(([, a], [, b]) => b - a);
  const agents = agent ? [] : Object.values(session.agents);
  const running = agents.filter(({ status }) => status === 'running').length;
  const rows: Record<string, string | null | false> = {
    project: words(
      pathOn(session.host, agent?.worktree ?? session.project),
      !agent?.worktree && session.branch,
    ),
    model: model && formatModel(model),
    context:
      context.tokens !== null && `${formatTokens(context.tokens)} of ${formatTokens(context.window)} tokens`,
    cost: words(`est. ${costText(usage)}`, usage.requests > 0 && plural(usage.requests, 'request')),
    calls: words(
      calls.map(([tool, count]) => `${tool} ${count}`).join(', '),
      tool_outcomes.error > 0 && `${tool_outcomes.error} failed`,
    ),
    subagents: agents.length > 0 && `${agents.length}, ${running} running`,
    phase: agent?.phase ?? null,
    because: !agent && session.because,
    agent: agentId,
    session: words(
      id,
      session.status !== 'ended' &&
        session.pid !== null &&
        `pid ${session.pid}${session.host ? ` on ${session.host}` : ''}`,
    ),
    'go there': session.status !== 'ended' && jumpCommandOf(id),
    transcript: transcript && pathOn(session.host, transcript),
  };
  return Object.entries(rows).flatMap(([name, value]) => field(name, value || null, width));
}

/** All that is known of a session or a subagent, for `show` and for the Enter key. */
export function sessionPage(
  entry: AgentEntry,
  fetched: Fetched,
  options: LayoutOptions & { label: string | null },
): Line[] {
  const { width, nowMs, label } = options;
  const name = entry.agent && displayName(entry.agent, entry.agent.description ?? label);
  const title = name ? words(name.name, name.task) : (entry.session.title ?? label ?? entry.id);
  return blocks(
    paragraph(words(title, statusText(entry, nowMs)), width, { fg: 'bright', bold: true }),
    explanation(entry, fetched, { ...options, full: true }),
    facts(entry, width),
  );
}
