import { busEvents } from '../bus/bus-events.ts';
import { isoOrNull, isoTime, RING_EVENTS, ringOf } from '../../model/events.ts';
import type { StatusLine } from '../../model/readings.ts';
import type { Event } from '../../model/schema/event.ts';
import type { Session, Warning } from '../../model/schema/session.ts';
import { agentViews } from './agents.ts';
import { changesOf } from './changes.ts';
import type { SessionContext } from './context.ts';
import { contextView, conversationView, currentCall } from './conversation-view.ts';
import type { Conversation } from './conversation.ts';
import type { SessionFacts } from './session-facts.ts';
import { mcpView } from './mentions.ts';
import { outcomeOf } from './outcome.ts';
import { periodCosts, type Periods, spendingOf } from './period-costs.ts';
import { runEvents } from './run-events.ts';
import { workflowView } from './runs.ts';
import { statusEvent } from './status-event.ts';
import { backgroundCommandsOf, taskProgress, tasksOf } from './tasks.ts';
import { eventsOfRecent } from './transcript-events.ts';
import { type TimedWarning, WARNING_ORDER, warningsOf } from './warnings.ts';

const SPEND_MINUTES = 60;

function spendByMinute(facts: SessionFacts): Session['spend_by_minute'] {
  const first = Math.floor(facts.lastMs / 60_000) - SPEND_MINUTES + 1;
  const sums = new Map<number, number>();
  const add = (nanoUsd: number, minute: number): void => {
    if (minute >= first && minute < first + SPEND_MINUTES)
      sums.set(minute, (sums.get(minute) ?? 0) + nanoUsd);
  };
  for (const conversation of facts.conversations) conversation.spendByMinute.forEach(add);
  const spent = [...sums].filter(([, nanoUsd]) => nanoUsd > 0).sort(([a], [b]) => a - b);
  return Object.fromEntries(
    spent.map(([minute, nanoUsd]) => [isoTime(minute * 60_000).slice(0, 16), nanoUsd / 1e9]),
  );
}

/** A session whose project folder was copied or linked has each of its prompts twice. */
function promptCount(mains: Conversation[]): number {
  const own = mains.flatMap(({ prompts, copiedUntil }) =>
    prompts.filter(({ offset }) => offset > copiedUntil),
  );
  return mains.length === 1
    ? own.length
    : new Set(own.map(({ id, ms, offset }) => id ?? `${ms}:${offset}`)).size;
}

function countsOf(conversations: readonly Conversation[]): Pick<Session, 'compactions' | 'skill_uses'> {
  const skill_uses: Session['skill_uses'] = {};
  const seen = new Set<string>();
  let compactions = 0;
  const use = (skill: unknown, ms: number): void => {
    if (typeof skill !== 'string') return;
    const { count = 0, last_used_at = '' } = skill_uses[skill] ?? {};
    skill_uses[skill] = { count: count + 1, last_used_at: [last_used_at, isoTime(ms)].sort()[1] ?? '' };
  };
  for (const conversation of conversations) {
    for (const event of conversation.countedEvents.values()) {
      if (event.offset <= conversation.copiedUntil || seen.has(event.id)) continue;
      seen.add(event.id);
      if (event.type === 'compaction') compactions++;
      else use(event.payload.skill, event.ms);
    }
    for (const { call, result } of conversation.history.notable.values()) {
      if (call?.toolKind === 'skill' && result?.outcome === 'ok') use(call.effect?.payload.skill, call.ms);
    }
  }
  return { compactions, skill_uses };
}

export function titleOf(facts: SessionFacts): string | null {
  const main = facts.mains.at(-1);
  const [named] = facts.documents.flatMap(
    ({ document }) => (document.kind === 'title' && document.text) || [],
  );
  return (
    main?.userTitle?.text ??
    named ??
    main?.modelTitle?.text ??
    (main ? facts.indexes.summaries.titleOf(main) : null)
  );
}

function newestEvents(context: SessionContext): Event[] {
  const events: Event[] = [];
  const { recents } = context.facts;
  for (let index = recents.length - 1; index >= 0 && events.length < RING_EVENTS; index--) {
    const recent = recents[index];
    if (recent) for (const event of eventsOfRecent(context, recent)) events.push(event);
  }
  return events.reverse();
}

/** What the client itself says of a main conversation. Each is null once requests have followed that it may not hold for. */
function reportedOf(line: StatusLine | undefined, main: Conversation | undefined) {
  if (!line) return { window: null, cacheExpiresMs: null };
  const request = main?.lastRequest;
  const isCurrent = !request || line.savedMs >= request.ms;
  const isSameModel = line.model === (request?.requestedModel ?? request?.model);
  return {
    window: isCurrent || isSameModel ? line.contextWindow : null,
    cacheExpiresMs: isCurrent ? line.cacheExpiresMs : null,
  };
}

/** A cache is kept for five minutes or an hour after its last use, as the request that wrote it asked. */
function cacheExpiry(main: Conversation | undefined, reportedMs: number | null): number | null {
  const { lastRequest, lastCacheWrite } = main ?? {};
  if (main?.freshCompaction()) return null;
  if (reportedMs !== null || !lastRequest || !lastCacheWrite) return reportedMs;
  return lastRequest.ms + (lastCacheWrite.cacheWrite1h > 0 ? 60 : 5) * 60_000;
}

function timedWarnings(
  { facts, actives, openCalls, status, evidence }: SessionContext,
  mainWindow: number | null,
  waitEndedMs: number,
): TimedWarning[] {
  return actives.flatMap((active) => {
    const isWorking =
      active.agentId !== null || (status !== 'idle' && active.conversation.turn.phase === 'open');
    const busySinceMs = status === 'waiting' ? null : (evidence.stated?.sinceMs ?? waitEndedMs);
    const context = contextView(active.conversation, facts.indexes.prices);
    if (active.agentId === null) context.window = mainWindow ?? context.window;
    return warningsOf({
      active,
      open: openCalls,
      context,
      failures: evidence.logged?.failures ?? [],
      isWorking,
      busySinceMs,
      sessionLastMs: facts.lastMs,
    });
  });
}

function finishOf(main: Conversation | undefined): Pick<Session, 'finished_at'> {
  const { phase, answeredMs } = main?.turn ?? {};
  return (phase === 'done' || phase === 'answered') && answeredMs ? { finished_at: isoTime(answeredMs) } : {};
}

/** What other sessions and sources know of a session. */
export interface Surroundings {
  repository: string | null;
  git: Session['git'];
  conflict: Warning | null;
  statusLine: StatusLine | undefined;
  periods: Periods;
  /** When it was last seen to go on from a wait, which many clients do not record. */
  waitEndedMs: number;
  nowMs: number;
}

export interface DerivedView {
  session: Session;
  /** Those of its events that no single record stands for. */
  derived: Event[];
  /** When time alone will add a warning or change its status. */
  dueMs: number;
}

/** A session as viewers see it. */
export function sessionView(
  context: SessionContext,
  { repository, git, conflict, statusLine, periods, waitEndedMs, nowMs }: Surroundings,
): DerivedView {
  const { facts, project, bus, evidence, runs, openCalls } = context;
  const { conversations, mains, indexes, found } = facts;
  const { status, attention, abandonedBeforeMs } = context;
  const main = mains.at(-1);
  const process = status === 'ended' ? null : evidence.process;
  const agents = agentViews(context);
  const reported = reportedOf(statusLine, main);
  // No record says what an agent that is known by its pane has cost.
  const usage = { ...facts.usageOf(conversations), ...(evidence.patterns && { cost_usd: null }) };
  const timed = timedWarnings(context, reported.window, waitEndedMs);
  const warnings = [
    ...timed.flatMap(({ fromMs, ...warning }) => (fromMs <= nowMs ? warning : [])),
    ...(conflict ? [conflict] : []),
  ];
  const current =
    attention && statusEvent(found.id, { status, attention, project, agents }, Date.parse(attention.since));

  const where = { session: found.id, project, source: 'transcripts' };
  const derived = [...facts.documentRecents.values()]
    .flat()
    .flatMap((recent) => eventsOfRecent(context, recent));
  const workflows: Session['workflows'] = {};
  for (const run of runs.values()) {
    const workflow = workflowView(run, facts);
    workflows[run.id] = workflow;
    // A bus log's own lines are its events.
    if (!facts.isFromBus) for (const event of runEvents(run, workflow, agents, where)) derived.push(event);
  }

  const earliestMs = Math.min(process?.startedMs ?? Infinity, bus?.log.firstMs ?? Infinity);
  const startedMs = conversations.reduce((ms, { firstMs }) => Math.min(ms, firstMs), earliestMs);
  const session: Session = {
    provider: found.provider,
    host: null,
    stale: false,
    stale_since: null,
    project,
    repository,
    title: titleOf(facts),
    // The records name the branch that it had when they were written.
    branch: git && git.dirty !== null ? git.branch : (main?.lastBranch?.branch ?? null),
    status,
    status_guessed: context.guessed,
    because: context.because,
    status_since: isoOrNull(context.sinceMs),
    waiting_for: status === 'waiting' ? (evidence.stated?.waitingFor ?? null) : null,
    attention,
    warnings: warnings.sort((a, b) => WARNING_ORDER.indexOf(a.kind) - WARNING_ORDER.indexOf(b.kind)),
    tasks: taskProgress(tasksOf(facts).tasks),
    changes: changesOf(facts).totals,
    outcome: outcomeOf(context),
    background_commands: backgroundCommandsOf(facts, abandonedBeforeMs).map(({ id, command, ms }) => ({
      id,
      command,
      since: isoTime(ms),
    })),
    cache_expires_at: isoOrNull(
      status === 'idle' || status === 'waiting' ? cacheExpiry(main, reported.cacheExpiresMs) : null,
    ),
    pid: process?.pid ?? null,
    pid_checked: process?.state === 'alive' && process.pid !== null,
    pane: null,
    git,
    resume: null,
    started_at: isoOrNull(startedMs),
    opened_at: isoOrNull(Math.max(startedMs, process?.startedMs ?? 0, main?.openings.at(-1)?.ms ?? 0)),
    last_record_at: isoOrNull(facts.lastMs),
    ...(status === 'ended' && !attention && finishOf(main)),
    prompts: promptCount(mains),
    usage,
    usage_by_model: facts.tallyOf(conversations).byModel(),
    spend_by_minute: spendByMinute(facts),
    ...(facts.found.account && { account: facts.found.account }),
    ...periodCosts(spendingOf(facts), periods, usage.cost_usd !== null),
    ...conversationView(main, conversations, indexes.prices, currentCall(openCalls, null)),
    ...countsOf(conversations),
    mcp: mcpView(conversations.map((conversation) => conversation.mentions)),
    agents,
    workflows,
    recent_events: ringOf(
      [...newestEvents(context), ...derived, ...busEvents(bus), ...(current ? [current] : [])],
      nowMs,
    ),
  };
  session.context.window = reported.window ?? session.context.window;
  return {
    session,
    derived,
    dueMs: Math.min(context.dueMs, ...timed.map(({ fromMs }) => (fromMs > nowMs ? fromMs : Infinity))),
  };
}
