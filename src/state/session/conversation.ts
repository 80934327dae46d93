import { isoTime } from '../events.ts';
import { type PriceList, promptTokens } from '../prices.ts';
import type { ToolOutcome } from '../schema/session.ts';
import { Tally } from '../tally.ts';
import { type Lane, noOutcomes } from './lane.ts';

export const tallyOf = (lanes: readonly Lane[]): Tally =>
  lanes.reduce((sum, lane) => sum.include(lane.tally), new Tally());

const TOOL_OUTCOMES = Object.keys(noOutcomes()) as ToolOutcome[];

/** Where a conversation stands, from its lane, and what the given lanes have done in all. */
export function conversation(
  lane: Lane | undefined,
  counted: readonly Lane[],
  prices: PriceList,
  activeAfterMs: number,
) {
  const request = lane?.lastRequest;
  const model = (lane?.lastNamed ?? request)?.model ?? null;
  const call = lane?.currentCall();
  const tool_outcomes = noOutcomes();
  const tool_calls: Record<string, number> = {};
  for (const { outcomes, toolCalls } of counted) {
    for (const key of TOOL_OUTCOMES) tool_outcomes[key] += outcomes[key];
    for (const [tool, count] of toolCalls) tool_calls[tool] = (tool_calls[tool] ?? 0) + count;
  }
  return {
    transcript: lane?.file.path ?? null,
    model,
    context: { tokens: request ? promptTokens(request) : null, window: model ? prices.window(model) : null },
    current_tool:
      call && call.ms >= activeAfterMs
        ? { tool: call.tool, target: call.target, since: isoTime(call.ms) }
        : null,
    tool_outcomes,
    tool_calls,
    terminals: lane?.mentions.terminalsView() ?? {},
  };
}
