import type { CallFact, RequestFact, ResultFact } from '../facts.ts';
import { compareOrigins } from '../files.ts';
import type { PriceList } from '../prices.ts';
import { type CallPair, earlier, type Lane } from './lane.ts';

const NOTABLE_TOOLS = new Set(['Agent', 'Task', 'Workflow', 'Skill', 'StructuredOutput']);

/** The lanes that hold each id, the likeliest origin first. Nearly every id has one, which needs no array. */
class Holders {
  private readonly lanes = new Map<string, Lane | Lane[]>();

  of(id: string): Lane[] {
    const held = this.lanes.get(id) ?? [];
    return Array.isArray(held) ? held : [held];
  }

  first(id: string): Lane | undefined {
    const held = this.lanes.get(id);
    return Array.isArray(held) ? held[0] : held;
  }

  set(id: string, lane: Lane, holds: boolean): void {
    if ((this.lanes.get(id) ?? lane) === lane)
      return void (holds ? this.lanes.set(id, lane) : this.lanes.delete(id));
    const all = this.of(id).filter((other) => other !== lane);
    if (holds) all.push(lane);
    const [first] = all.sort((a, b) => compareOrigins(a.file, b.file));
    if (first) this.lanes.set(id, all.length > 1 ? all : first);
    else this.lanes.delete(id);
    // Copies are rare, and which of them is shown may just have changed.
    if (all.some((other) => other !== lane)) for (const holder of all) holder.touch(true);
  }
}

function bump<K>(counts: Map<K, number>, key: K, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/** Of two lines of one request, the one with the final count. Early lines may hold a placeholder. */
export const fuller = (a: RequestFact, b: RequestFact): RequestFact =>
  a.output === b.output ? earlier(a, b) : a.output > b.output ? a : b;

/**
 * Counts each request and each call once across all files, for the lane that made it. Every change takes
 * the old credit back and gives the new one, so the sums do not depend on the order of reading.
 */
export class Credits {
  private readonly requests = new Holders();
  private readonly calls = new Holders();

  constructor(readonly prices: PriceList) {}

  addRequest(lane: Lane, fact: RequestFact): void {
    const known = lane.requests.get(fact.id);
    if (known && fuller(known, fact) === known) return;
    this.creditRequest(fact.id, -1);
    lane.requests.set(fact.id, fact);
    this.requests.set(fact.id, lane, true);
    this.creditRequest(fact.id, 1);
  }

  addHalf(lane: Lane, half: CallFact | ResultFact): void {
    const { call = null, result = null } = lane.calls.get(half.id) ?? {};
    const pair: CallPair =
      half.kind === 'call' ? { call: earlier(call, half), result } : { call, result: earlier(result, half) };
    if (pair.call === call && pair.result === result) return;
    this.creditCall(half.id, -1);
    lane.calls.set(half.id, pair);
    if (pair.call && !call) this.calls.set(half.id, lane, true);
    this.creditCall(half.id, 1);
    if (pair.call) lane.mentions.noteCall(pair.call, pair.result);
  }

  /** Forgets a lane. What it shared with others passes to them. */
  release(lane: Lane): void {
    for (const id of lane.requests.keys()) {
      this.creditRequest(id, -1);
      this.requests.set(id, lane, false);
      this.creditRequest(id, 1);
    }
    for (const id of lane.calls.keys()) {
      this.creditCall(id, -1);
      this.calls.set(id, lane, false);
      this.creditCall(id, 1);
    }
  }

  /** A request with its final counts, if this lane is the one credited with it. */
  requestOf(lane: Lane, id: string): RequestFact | undefined {
    const holders = this.requests.of(id);
    if (holders[0] !== lane) return undefined;
    let best: RequestFact | undefined;
    for (const holder of holders) {
      const request = holder.requests.get(id);
      if (request && request.output > (best?.output ?? -1)) best = request;
    }
    return best;
  }

  knowsCall(id: string): boolean {
    return this.calls.first(id) !== undefined;
  }

  callOf(lane: Lane, id: string): CallPair | undefined {
    return this.calls.first(id) === lane ? lane.calls.get(id) : undefined;
  }

  private creditRequest(id: string, sign: 1 | -1): void {
    const lane = this.requests.first(id);
    const request = lane && this.requestOf(lane, id);
    if (!lane || !request) return;
    bump(
      lane.spendByMinute,
      Math.floor(request.ms / 60_000),
      sign * lane.tally.add(request, this.prices, sign),
    );
  }

  private creditCall(id: string, sign: 1 | -1): void {
    const lane = this.calls.first(id);
    const pair = lane?.calls.get(id);
    if (!lane || !pair?.call) return;
    const { call, result } = pair;
    bump(lane.toolCalls, call.tool, sign);
    if (result) lane.outcomes[result.outcome] += sign;
    else lane.openCalls[sign > 0 ? 'add' : 'delete'](call);
    if (!NOTABLE_TOOLS.has(call.tool)) return;
    if (sign > 0) lane.notableCalls.set(id, pair);
    else lane.notableCalls.delete(id);
    if (call.effect?.type === 'agent_spawn') lane.touch(true);
  }
}
