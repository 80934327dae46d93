import { isoTime } from '../../model/events.ts';
import { type PriceList, promptTokens } from '../../prices/price-list.ts';
import type { Context, ToolOutcome } from '../../model/schema/session.ts';
import { type Conversation, noOutcomes } from './conversation.ts';
import type { OpenCall } from '../../status/open-calls.ts';

const TOOL_OUTCOMES = Object.keys(noOutcomes()) as ToolOutcome[];

/** The call that asks, or else the newest that runs, of the main conversation or one subagent's. */
export function currentCall(open: OpenCall[], agentId: string | null): OpenCall | undefined {
  const own = open.filter((call) => call.agentId === agentId);
  return own.find(({ state }) => state === 'waiting') ?? own.findLast(({ state }) => state === 'running');
}

export function contextView(conversation: Conversation | undefined, prices: PriceList): Context {
  const request = conversation?.lastRequest;
  const named = conversation?.lastNamed ?? request;
  const compaction = conversation?.freshCompaction();
  // A rewind drops an unknown part of what the last request held.
  const used =
    request && !conversation?.turn.rewind ? (request.contextTokens ?? promptTokens(request)) : null;
  const window = named ? (named.contextWindow ?? prices.window(named.model, named.clientWindow)) : null;
  const tokens = compaction ? (compaction.payload.tokens_after as number | null) : used;
  return {
    tokens: tokens ?? null,
    window,
    ...(named?.contextBaseline && { baseline: named.contextBaseline }),
  };
}

/** Where one conversation stands, and the calls of all the `counted` ones. */
export function conversationView(
  conversation: Conversation | undefined,
  counted: readonly Conversation[],
  prices: PriceList,
  call: OpenCall | undefined,
) {
  // Some clients keep a conversation's requests apart from its transcript.
  const isApart = ({ file, lastRequest }: Conversation): boolean =>
    file.kind === 'side_requests' && file.agent === conversation?.file.agent && lastRequest !== null;
  const measured = conversation?.lastRequest ? conversation : (counted.find(isApart) ?? conversation);
  const model = (measured?.lastNamed ?? measured?.lastRequest)?.model ?? null;
  const tool_outcomes = noOutcomes();
  const tool_calls: Record<string, number> = {};
  for (const { outcomes, toolCalls } of counted) {
    for (const key of TOOL_OUTCOMES) tool_outcomes[key] += outcomes[key];
    for (const [tool, count] of toolCalls) tool_calls[tool] = (tool_calls[tool] ?? 0) + count;
  }
  return {
    transcript: conversation?.file.provider ? conversation.file.path : null,
    model,
    context: contextView(measured, prices),
    current_tool: call
      ? { tool: call.tool, target: call.target, since: isoTime(call.ms), state: call.state }
      : null,
    tool_outcomes,
    tool_calls,
    terminals: conversation?.mentions.terminalsView() ?? {},
  };
}
