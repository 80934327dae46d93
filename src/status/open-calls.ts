import type { BusFact, CallFact } from '../model/facts.ts';
import type { CallState } from '../model/schema/session.ts';
import { runsAlone } from '../state/session/call-history.ts';
import type { Conversation } from '../state/session/conversation.ts';
import { unquoted } from './commands.ts';
import { type PaneReading, PROMPT_DELAY_MS, type RelayedCall, type WaitKind } from './evidence.ts';

/** A conversation in which something can still happen: the main one, or a running subagent's. */
export interface Active {
  conversation: Conversation;
  agentId: string | null;
  /** Its calls without a result, oldest first. */
  calls: CallFact[];
}

export interface OpenCall {
  /** Null for a call that only a hook has told of, or that is in another session's files. */
  call: CallFact | null;
  conversation: Conversation | null;
  agentId: string | null;
  tool: string;
  target: string | null;
  ms: number;
  state: CallState;
  /** What kind of prompt a hook said that it is. */
  askKind?: 'question' | 'plan';
}

/** What is known of a wait for the user, besides the transcripts. */
export interface Wait {
  kind: WaitKind | null;
  sinceMs: number | null;
  /** The call that asks, where the rule that found the wait could tell. */
  call?: CallFact | null;
  pane?: PaneReading;
  relayed: RelayedCall[];
  /** The permission prompts that hooks have reported, oldest first. */
  asks: BusFact[];
  /** Whether a call is seen to run, as a command or a subagent. */
  isPastPrompt(call: CallFact): boolean;
}

const couldAsk = ({ conversation }: Active, call: CallFact, { isPastPrompt }: Wait): boolean =>
  !call.neverAsks && !conversation.hasStarted(call.id) && !isPastPrompt(call);

export const isAbout = (ask: BusFact, agentId: string | null, call: CallFact): boolean =>
  (ask.agentId === agentId || ask.payload.any_agent === true) &&
  ask.tool === call.tool &&
  (ask.payload.input_excerpt ?? null) === call.target;

function openCall({ conversation, agentId }: Active, call: CallFact, state: CallState): OpenCall {
  const ms = conversation.calls.get(call.id)?.start?.ms ?? call.ms;
  const { tool, target } = conversation.steps.get(call.id) ?? call;
  return { call, conversation, agentId, tool, target, ms, state };
}

/** Whether its place among the open calls says nothing of when it asks. */
const isUnordered = ({ call }: OpenCall): boolean => Boolean(call?.endsWithOthers || call?.asksInAnyOrder);

/** When a call last began or ended in a way that may have let the next prompt appear. */
function lastAnswerMs(actives: Active[]): number {
  return Math.max(
    ...actives.flatMap(({ conversation, calls }) => [
      conversation.history.finished.findLast(runsAlone)?.result.ms ?? -Infinity,
      ...calls.map(({ id }) => conversation.calls.get(id)?.start?.ms ?? -Infinity),
    ]),
  );
}

/** The call that a hook says is asking: the oldest such one on disk, or else the hook's own words. */
function askingByHook(actives: Active[], unstarted: OpenCall[], { asks, sinceMs }: Wait): OpenCall | null {
  for (const ask of asks) {
    const named = unstarted.find(
      ({ agentId, call, ms }) => call && isAbout(ask, agentId, call) && ask.ms > ms - PROMPT_DELAY_MS,
    );
    // A client whose calls go side by side may report all their prompts at once, and reports no answer.
    const isOneOfSeveral = named && isUnordered(named) && asks.filter(({ ms }) => ms >= named.ms).length > 1;
    if (named) return isOneOfSeveral ? null : named;
  }
  const ask = asks.at(-1);
  if (!ask?.tool || ask.ms < (sinceMs ?? -Infinity) - PROMPT_DELAY_MS) return null;
  const asker = actives.find(({ agentId }) => agentId === ask.agentId);
  const isAnswered =
    asker?.conversation.history.finished.some(
      ({ call, result }) => result.ms > ask.ms && isAbout(ask, asker.agentId, call),
    ) ||
    asker?.calls.some((call) => isAbout(ask, asker.agentId, call)) ||
    (asker?.conversation.turn.lastPrompt?.ms ?? -Infinity) > ask.ms;
  if (isAnswered) return null;
  const target = typeof ask.payload.input_excerpt === 'string' ? ask.payload.input_excerpt : null;
  const conversation = asker?.conversation ?? null;
  const askKind = (['question', 'plan'] as const).find((kind) => kind === ask.payload.prompt);
  return {
    call: null,
    conversation,
    agentId: ask.agentId,
    tool: ask.tool,
    target,
    ms: ask.ms,
    state: 'waiting',
    askKind,
  };
}

/**
 * Most clients ask in the order of the calls, so a conversation can only be asking about its oldest unstarted one.
 * Where several could be asking, or a reply may not be on disk yet, the time has to single one out.
 */
function askingByFiles(
  actives: Active[],
  unstarted: OpenCall[],
  { sinceMs, relayed }: Wait,
): OpenCall | null {
  const candidates = [
    ...actives.flatMap(
      ({ conversation }) => unstarted.find((open) => open.conversation === conversation) ?? [],
    ),
    ...relayed.map((call): OpenCall => ({ ...call, call: null, conversation: null, state: 'waiting' })),
  ];
  const isOneOfSeveral = (open: OpenCall): boolean =>
    isUnordered(open) &&
    unstarted.some((other) => other !== open && other.conversation === open.conversation);
  if (candidates.some(isOneOfSeveral)) return null;
  const replyMayBeMissing = actives.some(({ conversation }) => conversation.turn.pendingAttempts.length > 0);
  if (candidates.length === 1 && !replyMayBeMissing) return candidates[0] ?? null;
  if (sinceMs === null) return null;
  const answeredMs = lastAnswerMs(actives);
  const causes = candidates.filter(({ ms }) => Math.abs(sinceMs - ms) < PROMPT_DELAY_MS);
  // A prompt that was queued behind another appears when that one is answered.
  const timely = causes.length > 0 ? causes : answeredMs > sinceMs - PROMPT_DELAY_MS ? candidates : [];
  return timely.length === 1 ? (timely[0] ?? null) : null;
}

/** The open call that the prompt names. The screen only chooses: the text shown is the record's. */
function askingByPane(actives: Active[], { pane }: Wait): OpenCall | null {
  const shown = unquoted(pane?.call ?? '').replace(/…$/, '');
  if (!shown) return null;
  const all = actives.flatMap((active) => active.calls.map((call) => openCall(active, call, 'waiting')));
  const textOf = ({ target }: OpenCall): string => unquoted(target ?? '').replace(/…$/, '');
  // A record may give a path from its folder, and the prompt in full.
  const isSameFile = (open: OpenCall): boolean =>
    open.call?.toolKind === 'edit' && shown.endsWith(textOf(open).replace(/^(?:\.{0,2}\/)*/, '/'));
  const same = all.find((open) => textOf(open) === shown) ?? all.find(isSameFile);
  // Either text may be cut, and a path may be shown without its folders.
  const [alike, another] = all.filter(
    (open) => textOf(open).includes(shown) || (open.target?.endsWith('…') && shown.startsWith(textOf(open))),
  );
  return same ?? (alike && !another ? alike : null);
}

/** For a call that no record holds yet. A pane may have cut its text, so that is marked. */
function promptItself({ pane, sinceMs }: Wait, unstarted: OpenCall[]): OpenCall | null {
  if (!pane?.call) return null;
  const target = pane.call.replace(/…?$/, '…');
  const ms = sinceMs ?? unstarted[0]?.ms ?? 0;
  return {
    call: null,
    conversation: null,
    agentId: null,
    tool: pane.tool ?? '?',
    target,
    ms,
    state: 'waiting',
  };
}

function askingByRule(actives: Active[], { call }: Wait): OpenCall | null {
  const active = actives.find(({ calls }) => call && calls.includes(call));
  return active && call ? openCall(active, call, 'waiting') : null;
}

/** The calls that have no result, each with its state. The one on screen is first, if it can be told. */
export function openCallsOf(actives: Active[], wait: Wait | null, asksAtLead = false): OpenCall[] {
  const unstarted = actives.flatMap((active) =>
    active.calls
      .filter((call) => wait && couldAsk(active, call, wait))
      .map((call) => openCall(active, call, 'waiting')),
  );
  const fitting = unstarted.filter(
    ({ call }) => !wait?.kind || (call?.toolKind === 'ask') === (wait.kind === 'question'),
  );
  // Some clients ask about a plan after the turn, and others through a call.
  const hasPlanCall = unstarted.some(({ call }) => call?.toolKind === 'plan');
  const isPrompt = wait !== null && wait.kind !== 'dialog' && (wait.kind !== 'plan' || hasPlanCall);
  const asking = isPrompt
    ? (askingByPane(actives, wait) ??
      askingByRule(actives, wait) ??
      askingByHook(actives, fitting, wait) ??
      (wait.call === null ? null : askingByFiles(actives, fitting, wait)) ??
      promptItself(wait, fitting))
    : null;

  const all = asking ? [asking] : [];
  for (const active of actives) {
    let isHeldUp = false;
    for (const call of active.calls) {
      const records = active.conversation.calls.get(call.id);
      // While it is not known which call asks, none that could be the one is shown as running.
      const mayAsk = isPrompt && !asking && fitting.some((open) => open.call === call);
      const isQueued: boolean = !records?.start && (isHeldUp || mayAsk);
      const asksThere = asksAtLead && active.agentId === null && call === active.calls[0];
      const state: CallState = asksThere ? 'waiting' : isQueued ? 'queued' : 'running';
      if (call !== asking?.call) all.push(openCall(active, call, state));
      isHeldUp ||=
        call === asking?.call || state !== 'running' || (records !== undefined && runsAlone(records));
    }
  }
  return all;
}
