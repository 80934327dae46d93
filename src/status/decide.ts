import { isoTime } from '../model/events.ts';
import type { Attention, Session } from '../model/schema/session.ts';
import { type AgentProgress, progressOfAll } from '../state/session/agent-progress.ts';
import { offsetOf } from '../state/session/order.ts';
import { type Run, runsOf } from '../state/session/runs.ts';
import type { SessionFacts } from '../state/session/session-facts.ts';
import { type Subagent, type Subagents, subagentsOf } from '../state/session/subagents.ts';
import { surelyRuns } from './commands.ts';
import type { Evidence } from './evidence.ts';
import { type Active, type OpenCall, openCallsOf, type Wait } from './open-calls.ts';
import { type Case, type Finding, hasHadKeys, hasLapsed, mayShowPrompt, RULES } from './rules.ts';

const CLOCK_SLACK_MS = 1000;
/** A client that waits out a usage limit has gone on this long after its end, if it ever will. */
const GOES_ON_WITHIN_MS = 10 * 60_000;
/** Keys may follow the one that was noticed for eight seconds, and the pane then takes a moment to be read. */
const KEYS_SHOW_WITHIN_MS = 12_000;

export interface Verdict {
  status: Session['status'];
  guessed: boolean;
  sinceMs: number | null;
  /** The rule that decided, and what it saw. */
  because: string;
  attention: Attention | null;
  /** Whether its pane or its processes could tell more than its files do. */
  isInDoubt: boolean;
  /** When time alone may change the verdict. */
  dueMs: number;
  /** Work last heard of before this time has no process left to finish it. */
  abandonedBeforeMs: number;
  runs: Map<string, Run>;
  progress: Map<Subagent, AgentProgress>;
  actives: Active[];
  /** The one that asks is first. */
  openCalls: OpenCall[];
}

function firstFinding(known: Case): [rule: string, Finding] {
  for (const [name, rule] of Object.entries(RULES)) {
    const finding = rule(known);
    if (finding) return [name, finding];
  }
  throw new Error('the last rule has to hold for every session');
}

function abandonedBefore({ main, evidence }: Case, { status }: Finding): number {
  if (status === 'ended') return Infinity;
  const startedMs = evidence.process?.startedMs ?? -Infinity;
  // A resumed session starts idle and goes on with a prompt. What its last process left running is lost.
  const isResumed = status === 'idle' || (main?.turn.lastPrompt?.ms ?? -Infinity) >= startedMs;
  return isResumed ? startedMs - CLOCK_SLACK_MS : -Infinity;
}

function hasWorkingAgent(facts: SessionFacts, subagents: Subagents, { process }: Evidence): boolean {
  const sinceMs = (process?.startedMs ?? -Infinity) - CLOCK_SLACK_MS;
  const isInTurn = ({ conversation }: Subagent): boolean => conversation?.turn.phase === 'open';
  if (process?.state !== 'alive' || ![...subagents.byId.values()].some(isInTurn)) return false;
  const progress = progressOfAll(facts, subagents, runsOf(facts, subagents, sinceMs), sinceMs);
  return [...progress].some(([subagent, { status }]) => status === 'running' && isInTurn(subagent));
}

function attention(kind: Attention['kind'], sinceMs: number, open?: Partial<OpenCall>): Attention {
  const { tool = null, target = null, agentId = null, call } = open ?? {};
  const since = isoTime(Number.isFinite(sinceMs) ? sinceMs : 0);
  return { kind, since, tool, target, agent_id: agentId, call_id: call?.id ?? null, seen: false };
}

function waitAttention(
  { facts, evidence }: Case,
  { waitKind, sinceMs }: Finding,
  calls: OpenCall[],
): Attention {
  const asking = calls.find(({ state }) => state === 'waiting');
  const { toolKind, effect } = asking?.call ?? {};
  const ofCall =
    toolKind === 'ask' ? 'question' : effect?.payload.phase === 'exit' ? 'plan' : asking?.askKind;
  // A wait that no registry states was found by an open call, so it is about one of them.
  const isPrompt = asking || (!evidence.stated && calls.some(({ state }) => state === 'queued'));
  const lastMs = Math.max(facts.lastMs, evidence.process?.startedMs ?? -Infinity);
  const kind = ofCall ?? waitKind ?? evidence.pane?.kind ?? (isPrompt ? 'permission' : 'dialog');
  return attention(kind, sinceMs ?? asking?.ms ?? lastMs, asking);
}

/** Its process went while it worked or waited, and wrote nothing of an exit. */
function hasDied({ main, evidence: { process, stated, isComplete } }: Case): boolean {
  if (main && main.closedAt > main.turn.openOffset) return false;
  if (process && process.state !== 'dead') return false;
  if (stated) return stated.status !== 'idle';
  // Without a registry entry, only a client that is known to record its exits can be said not to have made one.
  const wouldTell = process ?? (isComplete && main?.lastRecord?.isListed && main.turn.recordsAttempts);
  return Boolean(wouldTell) && main?.turn.phase === 'open';
}

/** The error in which its turn ended, unless the client is waiting to go on. */
function failureOf({ main, isPast }: Case): Attention | null {
  const { phase, lastFatal, deferredBy } = main?.turn ?? {};
  if (phase !== 'failed' || !lastFatal) return null;
  if (deferredBy && !isPast((deferredBy.resetsMs ?? Infinity) + GOES_ON_WITHIN_MS)) return null;
  const { message } = lastFatal.payload;
  const target = typeof message === 'string' ? message.replace(/^API Error: /, '') : null;
  return attention('failed', lastFatal.ms, { target });
}

/** Why a session needs the user, if it does. */
function attentionOf(known: Case, finding: Finding, calls: OpenCall[]): Attention | null {
  const { main, facts, evidence } = known;
  if (finding.status === 'waiting') return waitAttention(known, finding, calls);
  if (finding.status === 'ended') {
    // Whoever quit a terminal has seen its error.
    const failure = main?.turn.lastFatal?.isUnattended ? failureOf(known) : null;
    if (failure || !hasDied(known)) return failure;
    const [call] = main?.openCalls() ?? [];
    const lastMs = Math.max(facts.lastMs, evidence.stated?.sinceMs ?? -Infinity);
    if (main?.turn.isWithdrawn) return attention('failed', lastMs, { target: 'its request got no reply' });
    return attention('died', lastMs, call && { call, tool: call.tool, target: call.target });
  }
  const asked = main?.turn.phase !== 'failed' && main?.turn.openQuestion;
  if (asked) return attention('question', asked.ms, { target: asked.question });
  if (finding.status === 'busy' || !main) return null;
  const { phase, lastPrompt, answeredMs } = main.turn;
  if (phase === 'failed') return failureOf(known);
  // A fork that has had no prompt of its own has finished nothing.
  const isOwnTurn = main.copiedUntil < 0 || offsetOf(lastPrompt) > main.copiedUntil;
  const isDone = phase === 'done' || (phase === 'answered' && (finding.isExact || hasLapsed(known)));
  return isDone && isOwnTurn && answeredMs !== null ? attention('done', answeredMs) : null;
}

function isInDoubt(known: Case, needs: Attention | null): boolean {
  const { evidence, isPast } = known;
  if (evidence.process?.state !== 'alive' || evidence.process.recordsAll) return false;
  // A client may hold a reply back until its prompt is answered, and then only the pane names the call.
  if (evidence.stated)
    return evidence.stated.status === 'waiting' && (!needs?.call_id || Boolean(evidence.pane));
  if (mayShowPrompt(known)) return true;
  if (!evidence.worksUnrecorded || !hasHadKeys(known)) return false;
  return evidence.pane?.shows === 'busy' || !isPast((evidence.typedMs ?? 0) + KEYS_SHOW_WITHIN_MS);
}

/** The one place that decides a session's status. It reads nothing but its arguments. */
export function decide(facts: SessionFacts, evidence: Evidence, nowMs: number): Verdict {
  let dueMs = Infinity;
  const main = facts.mains.at(-1);
  const startedMs = evidence.process?.startedMs ?? -Infinity;
  const subagents = subagentsOf(facts);
  const known: Case = {
    facts,
    main,
    evidence,
    calls: facts.conversations.flatMap((conversation) =>
      conversation.openCalls(startedMs).map((call) => ({ call, conversation })),
    ),
    hasWorkingAgent: hasWorkingAgent(facts, subagents, evidence),
    isPast(ms) {
      if (ms > nowMs) dueMs = Math.min(dueMs, ms);
      return ms <= nowMs;
    },
  };
  // Hooks alone need not tell where a turn ends.
  const [rule, finding] = firstFinding(facts.isFromBus ? { ...known, main: undefined } : known);
  const { status } = finding;

  const abandonedBeforeMs = abandonedBefore(known, finding);
  const runs = runsOf(facts, subagents, abandonedBeforeMs);
  const progress = progressOfAll(facts, subagents, runs, abandonedBeforeMs);
  const actives: Active[] = [...progress].flatMap(([{ id, conversation }, now]) =>
    conversation && now.status === 'running'
      ? { conversation, agentId: id, calls: conversation.openCalls() }
      : [],
  );
  if (main && status !== 'ended') {
    const calls = status === 'idle' ? [] : main.openCalls(abandonedBeforeMs);
    actives.unshift({ conversation: main, agentId: null, calls });
  }

  const wait: Wait = {
    kind: finding.waitKind ?? null,
    pane: evidence.pane?.shows === 'prompt' ? evidence.pane : undefined,
    sinceMs: finding.sinceMs ?? null,
    call: finding.call,
    relayed: evidence.team?.calls ?? [],
    asks: facts.bus?.asks.map(({ fact }) => fact) ?? [],
    isPastPrompt: (call) => subagents.byCall.has(call.id) || surelyRuns(evidence, call),
  };
  const openCalls = openCallsOf(actives, status === 'waiting' ? wait : null, evidence.asksAtLead);
  const isExact = status === 'ended' || (finding.isExact && evidence.process?.state === 'alive');
  const needs = attentionOf(known, { ...finding, isExact }, openCalls);
  return {
    status,
    guessed: !isExact && !evidence.process?.recordsAll,
    sinceMs: finding.sinceMs ?? null,
    because: `${rule}: ${finding.saw}`,
    attention: needs,
    isInDoubt: status !== 'ended' && isInDoubt(known, needs),
    dueMs,
    abandonedBeforeMs,
    runs,
    progress,
    actives,
    openCalls,
  };
}
