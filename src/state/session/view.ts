import { busEvents } from '../bus/bus-events.ts';
import { busView } from '../bus/bus-view.ts';
import { isoOrNull, isoTime, makeEvent, RING_EVENTS, ringOf } from '../events.ts';
import type { RequestFact } from '../facts.ts';
import { type PriceList, promptTokens } from '../prices.ts';
import type { Event } from '../schema/event.ts';
import type { Agent, Session, ToolOutcome, Workflow } from '../schema/session.ts';
import { Tally } from '../tally.ts';
import { type Lane, noOutcomes } from './lane.ts';
import type { Ledger } from './ledger.ts';
import type { Liveness } from './liveness.ts';
import {
  descriptionOf,
  isLaunch,
  type Member,
  membersOf,
  nameOf,
  phaseOf,
  standingOf,
  startMsOf,
} from './members.ts';
import { mcpView } from './mentions.ts';
import { runEvents } from './run-events.ts';
import { type Run, plannedAgentsOf, runName, runsOf, schemaChecksOf } from './runs.ts';
import { eventsOfRecent, type Scene, usageEvent } from './transcript-events.ts';

const SPEND_MINUTES = 60;

const tallyOf = (lanes: Lane[]): Tally => lanes.reduce((sum, lane) => sum.include(lane.tally), new Tally());

/** Where a conversation stands, from its lane, and what the given lanes have done in all. */
function conversation(lane: Lane | undefined, counted: Lane[], prices: PriceList, activeAfterMs: number) {
  const request = lane?.lastRequest;
  const call = lane?.currentCall();
  const tool_outcomes = noOutcomes();
  const tool_calls: Record<string, number> = {};
  for (const { outcomes, toolCalls } of counted) {
    for (const key of Object.keys(outcomes) as ToolOutcome[]) tool_outcomes[key] += outcomes[key];
    for (const [tool, count] of toolCalls) tool_calls[tool] = (tool_calls[tool] ?? 0) + count;
  }
  return {
    transcript: lane?.file.path ?? null,
    model: request?.model ?? null,
    context: {
      tokens: request ? promptTokens(request) : null,
      window: request ? prices.window(request.model) : null,
    },
    current_tool:
      call && call.ms >= activeAfterMs
        ? { tool: call.tool, target: call.target, since: isoTime(call.ms) }
        : null,
    tool_outcomes,
    tool_calls,
    terminals: lane?.mentions.terminalsView() ?? {},
  };
}

function agentView(ledger: Ledger, member: Member, abandonedBeforeMs: number): Agent {
  const { lane, meta, spawn } = member;
  const { status, endMs } = standingOf(ledger, member, abandonedBeforeMs);
  const lanes = lane ? [lane] : [];
  return {
    name: nameOf(member),
    description: descriptionOf(member),
    status,
    parent_id: meta?.parentId ?? spawn?.by.file.agent ?? null,
    tool_use_id: meta?.toolUseId ?? spawn?.call.id ?? null,
    background: meta?.background ?? (spawn?.result ? isLaunch(spawn.result, meta) : false),
    run_id: member.run,
    phase: phaseOf(member),
    worktree: meta?.worktree ?? null,
    started_at: isoOrNull(startMsOf(member)),
    ended_at: isoOrNull(endMs),
    usage: tallyOf(lanes).usage(),
    ...conversation(lane, lanes, ledger.credits.prices, status === 'running' ? -Infinity : Infinity),
  };
}

const workflowView = (run: Run): Workflow => ({
  name: runName(run),
  description: run.summary?.description ?? run.script?.description ?? null,
  status: run.status,
  started_at: isoOrNull(run.startMs),
  ended_at: isoOrNull(run.endMs),
  phases: run.summary?.phases ?? run.script?.phases ?? null,
  agents: run.members.map((member) => member.id),
  barrier_phases: [...new Set(run.script?.stages.flatMap(({ phase, barrier }) => (barrier ? phase : [])))],
  planned_agents: plannedAgentsOf(run),
  schema_checks: schemaChecksOf(run).map(({ result }) => result.outcome === 'ok'),
  usage: tallyOf(run.members.flatMap((member) => member.lane ?? [])).usage(),
  result: run.summary?.result ?? null,
  error: run.summary?.error ?? null,
});

function spendByMinute(
  ledger: Ledger,
  lanes: Lane[],
  compactions: RequestFact[],
): Session['spend_by_minute'] {
  const last = Math.floor(ledger.lastMs / 60_000);
  if (!Number.isFinite(last)) return {};
  const recent = lanes.filter((lane) => lane.lastMs / 60_000 > last - SPEND_MINUTES);
  const spend: Session['spend_by_minute'] = {};
  for (let minute = last - SPEND_MINUTES + 1; minute <= last; minute++) {
    let nanoUsd = 0;
    for (const lane of recent) nanoUsd += lane.spendByMinute.get(minute) ?? 0;
    for (const request of compactions) {
      if (Math.floor(request.ms / 60_000) === minute) nanoUsd += ledger.credits.prices.nanoUsd(request) ?? 0;
    }
    if (nanoUsd > 0) spend[isoTime(minute * 60_000).slice(0, 16)] = nanoUsd / 1e9;
  }
  return spend;
}

function countedNotes(lanes: Lane[]): Pick<Session, 'compactions' | 'skill_uses'> {
  const skill_uses: Session['skill_uses'] = {};
  let compactions = 0;
  const use = (skill: unknown, ms: number): void => {
    if (typeof skill !== 'string') return;
    const { count = 0, last_used_at = '' } = skill_uses[skill] ?? {};
    skill_uses[skill] = { count: count + 1, last_used_at: [last_used_at, isoTime(ms)].sort()[1] ?? '' };
  };
  for (const lane of lanes) {
    for (const note of lane.countedNotes.values()) {
      if (note.offset <= lane.copiedUntil) continue;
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
  const agents = [...members.byId.values()].map((member): [string, Agent] => {
    const run = member.run ? runs.get(member.run) : undefined;
    return [
      member.id,
      agentView(ledger, member, run && run.status !== 'running' ? Infinity : abandonedBeforeMs),
    ];
  });

  const tally = tallyOf(lanes);
  const compactions = ledger.documents.flatMap(({ document }) =>
    document.kind === 'model_calls' ? document.requests : [],
  );
  for (const request of compactions) tally.add(request, credits.prices);
  const where = { session: found.id, project, source: 'transcripts' };
  const derived = compactions.map((request) =>
    makeEvent(request.ms, { ...where, ...usageEvent(request, credits.prices) }),
  );
  const agentViews = Object.fromEntries(agents);
  const workflows: Session['workflows'] = {};
  for (const run of runs.values()) {
    const workflow = workflowView(run);
    workflows[run.id] = workflow;
    for (const event of runEvents(run, workflow, agentViews, where)) derived.push(event);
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
    prompts: mains.reduce(
      (sum, lane) => sum + lane.promptOffsets.filter((offset) => offset > lane.copiedUntil).length,
      0,
    ),
    usage: tally.usage(),
    usage_by_model: tally.byModel(),
    spend_by_minute: spendByMinute(ledger, lanes, compactions),
    ...conversation(main, lanes, credits.prices, status === 'idle' ? Infinity : abandonedBeforeMs),
    ...countedNotes(lanes),
    mcp: mcpView(lanes.map((lane) => lane.mentions)),
    agents: agentViews,
    workflows,
    ...(ledger.bus && !ledger.hasTranscript ? busView(ledger.bus, credits.prices, abandonedBeforeMs) : {}),
    recent_events: ringOf([...newestEvents(scene), ...derived, ...busEvents(scene)]),
  };
  return { session, derived };
}
