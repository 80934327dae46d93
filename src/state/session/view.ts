import { busEvents } from '../bus/bus-events.ts';
import { busView } from '../bus/bus-view.ts';
import { isoOrNull, isoTime, makeEvent, RING_EVENTS, ringOf } from '../events.ts';
import type { RequestFact } from '../facts.ts';
import type { Event } from '../schema/event.ts';
import type { Session } from '../schema/session.ts';
import { agentViews } from './agents.ts';
import { conversation, tallyOf } from './conversation.ts';
import type { Lane } from './lane.ts';
import type { Ledger } from './ledger.ts';
import type { Liveness } from './liveness.ts';
import { membersOf } from './members.ts';
import { mcpView } from './mentions.ts';
import { runEvents } from './run-events.ts';
import { runsOf, workflowView } from './runs.ts';
import { eventsOfRecent, type Scene, usageEvent } from './transcript-events.ts';

const SPEND_MINUTES = 60;

/** A session whose project folder was copied or linked has each of its records twice. */
const distinct = <T>(items: T[], keyOf: (item: T) => string): T[] => [
  ...new Map(items.map((item) => [keyOf(item), item])).values(),
];

function spendByMinute(ledger: Ledger, compactions: RequestFact[]): Session['spend_by_minute'] {
  const first = Math.floor(ledger.lastMs / 60_000) - SPEND_MINUTES + 1;
  const sums = new Map<number, number>();
  const add = (nanoUsd: number, minute: number): void => {
    if (minute >= first && minute < first + SPEND_MINUTES)
      sums.set(minute, (sums.get(minute) ?? 0) + nanoUsd);
  };
  for (const lane of ledger.lanes) lane.spendByMinute.forEach(add);
  for (const request of compactions)
    add(ledger.credits.prices.nanoUsd(request) ?? 0, Math.floor(request.ms / 60_000));
  const spent = [...sums].filter(([, nanoUsd]) => nanoUsd > 0).sort(([a], [b]) => a - b);
  return Object.fromEntries(
    spent.map(([minute, nanoUsd]) => [isoTime(minute * 60_000).slice(0, 16), nanoUsd / 1e9]),
  );
}

function promptCount(mains: Lane[]): number {
  const own = mains.map((lane) => lane.prompts.filter(({ offset }) => offset > lane.copiedUntil));
  return (
    (own.length === 1 ? own[0] : distinct(own.flat(), ({ ms, offset }) => `${ms}:${offset}`))?.length ?? 0
  );
}

function countedNotes(lanes: readonly Lane[]): Pick<Session, 'compactions' | 'skill_uses'> {
  const skill_uses: Session['skill_uses'] = {};
  const seen = new Set<string>();
  let compactions = 0;
  const use = (skill: unknown, ms: number): void => {
    if (typeof skill !== 'string') return;
    const { count = 0, last_used_at = '' } = skill_uses[skill] ?? {};
    skill_uses[skill] = { count: count + 1, last_used_at: [last_used_at, isoTime(ms)].sort()[1] ?? '' };
  };
  for (const lane of lanes) {
    for (const note of lane.countedNotes.values()) {
      if (note.offset <= lane.copiedUntil || seen.has(note.id)) continue;
      seen.add(note.id);
      if (note.type === 'compaction') compactions++;
      else use(note.payload.skill, note.ms);
    }
    for (const { call, result } of lane.notableCalls.values()) {
      if (call?.tool === 'Skill' && result?.outcome === 'ok') use(call.effect?.payload.skill, call.ms);
    }
  }
  return { compactions, skill_uses };
}

function titleOf(ledger: Ledger, main: Lane | undefined): string | null {
  const [named] = ledger.documents.flatMap(
    ({ document }) => (document.kind === 'title' && document.text) || [],
  );
  return (main && ledger.titleOf(main, true)) ?? named ?? (main && ledger.titleOf(main, false)) ?? null;
}

function newestEvents(scene: Scene): Event[] {
  const events: Event[] = [];
  const { recents } = scene.ledger;
  for (let index = recents.length - 1; index >= 0 && events.length < RING_EVENTS; index--) {
    const recent = recents[index];
    if (recent) for (const event of eventsOfRecent(scene, recent)) events.push(event);
  }
  return events.reverse();
}

export function sceneOf(ledger: Ledger): Scene {
  const placed = [...ledger.mains, ...ledger.lanes].find((lane) => lane.firstPlace);
  const project =
    placed?.firstPlace?.cwd ?? ledger.found.registration?.cwd ?? ledger.bus?.firstPlace?.fact.project ?? null;
  return { ledger, members: membersOf(ledger), project };
}

/** A session as viewers see it, and those of its events that no single record stands for. */
export function sessionView(scene: Scene, liveness: Liveness): { session: Session; derived: Event[] } {
  const { ledger, members, project } = scene;
  const { lanes, mains, credits, found } = ledger;
  const { status, abandonedBeforeMs } = liveness;
  const main = mains.at(-1);
  const registration = status === 'ended' ? null : found.registration;
  const runs = runsOf(ledger, members, abandonedBeforeMs);
  const agents = agentViews(scene, runs, abandonedBeforeMs);

  const tally = tallyOf(lanes);
  const compactions = distinct(
    ledger.documents.flatMap(({ document }) => (document.kind === 'model_calls' ? document.requests : [])),
    (request) => request.id,
  );
  for (const request of compactions) tally.add(request, credits.prices);
  const where = { session: found.id, project, source: 'transcripts' };
  const derived = compactions.map((request) =>
    makeEvent(request.ms, { ...where, ...usageEvent(request, credits.prices) }),
  );
  const workflows: Session['workflows'] = {};
  for (const run of runs.values()) {
    const workflow = workflowView(run);
    workflows[run.id] = workflow;
    for (const event of runEvents(run, workflow, agents, where)) derived.push(event);
  }

  const session: Session = {
    project,
    title: titleOf(ledger, main),
    branch: main?.lastBranch?.branch ?? null,
    status,
    status_guessed: liveness.guessed,
    status_since: isoOrNull(registration?.status ? registration.statusMs : null),
    waiting_for: status === 'waiting' ? (registration?.waitingFor ?? null) : null,
    pid: registration?.pid ?? null,
    started_at: isoOrNull(
      lanes.reduce(
        (ms, lane) => Math.min(ms, lane.firstMs),
        Math.min(registration?.startedMs ?? Infinity, ledger.bus?.firstMs ?? Infinity),
      ),
    ),
    last_record_at: isoOrNull(ledger.lastMs),
    prompts: promptCount(mains),
    usage: tally.usage(),
    usage_by_model: tally.byModel(),
    spend_by_minute: spendByMinute(ledger, compactions),
    ...conversation(main, lanes, credits.prices, status === 'idle' ? Infinity : abandonedBeforeMs),
    ...countedNotes(lanes),
    mcp: mcpView(lanes.map((lane) => lane.mentions)),
    agents,
    workflows,
    ...(ledger.bus && !ledger.hasTranscript ? busView(ledger.bus, credits.prices, abandonedBeforeMs) : {}),
    recent_events: ringOf([...newestEvents(scene), ...derived, ...busEvents(scene)]),
  };
  return { session, derived };
}
