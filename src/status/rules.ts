import type { BusFact, CallFact } from '../model/facts.ts';
import type { Session } from '../model/schema/session.ts';
import type { Conversation } from '../state/session/conversation.ts';
import type { SessionFacts } from '../state/session/session-facts.ts';
import { commandsSince, mayRun } from './commands.ts';
import type { Evidence, RunningCommand, WaitKind } from './evidence.ts';
import { loggedCall } from './logged.ts';
import { isAbout } from './open-calls.ts';

// A rule is about a kind of evidence, never about a product. docs/attention.md lists them, and a test compares the two.

/** Without a process to check, a session counts as live for this long after its newest record. */
export const GUESS_LIVE_MS = 10 * 60_000;
/** One that says it awaits the user writes nothing meanwhile, and takes its entry away when it exits. */
const GUESS_RESTING_MS = 12 * 60 * 60_000;
/** A client that nothing holds up has opened a session within this time, even on a busy machine. */
const START_UP_MS = 15_000;
const GUESS_BUSY_MS = 60_000;
/** A call that was allowed has shown it within this time. */
const CALL_START_MS = 2000;

/** All that a rule may look at. */
export interface Case {
  facts: SessionFacts;
  main: Conversation | undefined;
  evidence: Evidence;
  /** The calls without a result, of the session and its subagents, that its present process has made. */
  calls: { call: CallFact; conversation: Conversation }[];
  /** Whether a subagent's turn is open, in a process that runs. */
  hasWorkingAgent: boolean;
  /** Whether a time has come. If it has not, the session is decided again then. */
  isPast(ms: number): boolean;
}

export interface Finding {
  status: Session['status'];
  /** What the rule saw, in a few words. */
  saw: string;
  /** The client, a hook or the process table says so. Any other finding is marked as a guess. */
  isExact?: boolean;
  sinceMs?: number | null;
  waitKind?: WaitKind | null;
  /** The call that asks, where the rule itself can tell. Null if it knows that any of several may. */
  call?: CallFact | null;
}

type Rule = (known: Case) => Finding | false | null | undefined;

const ended = (saw: string): Finding => ({ status: 'ended', saw, isExact: true });

/** Until when a session whose process cannot be checked counts as live by its client's word alone. */
export const restsUntilMs = ({ process, stated }: Pick<Evidence, 'process' | 'stated'>): number =>
  process?.state === 'uncheckable' && stated?.sinceMs && stated.status !== 'busy'
    ? stated.sinceMs + GUESS_RESTING_MS
    : -Infinity;

const isClosed = ({ main }: Case): boolean =>
  Boolean(main?.lastRecord && main.closedAt > main.lastRecord.offset);

/** A turn that was left open before this process began is not its work. */
const isLeftOver = ({ main, evidence }: Case): boolean =>
  main?.turn.phase === 'open' && main.turn.openMs < (evidence.process?.startedMs ?? -Infinity);

/** A record said that the turn is over unless another follows in time, and none has. */
export function hasLapsed({ main, facts, isPast }: Case): boolean {
  const pause = main?.turn.pause;
  return Boolean(pause && isPast(Math.min(pause.ms, facts.writtenMs) + (pause.nextWithinMs ?? 0)));
}

/** Why its records say that it is at work, if they do. */
function workOf(known: Case): string | null {
  const { main, facts, evidence, isPast } = known;
  const { phase = 'none', pause } = main?.turn ?? {};
  if (known.hasWorkingAgent && phase !== 'open') return 'a subagent works';
  if (isLeftOver(known) || (evidence.process && !main) || main?.turn.rewind) return null;
  if (pause ? !hasLapsed(known) : phase === 'open') return 'its turn is open';
  if (evidence.process?.recordsAll)
    return phase === 'answered' && facts.lastMs >= (evidence.process.startedMs ?? 0)
      ? 'its turn is open'
      : null;
  // Some clients write a call only when it has ended. A command from before the last result runs in the background.
  const isNew = ({ startedMs }: RunningCommand): boolean => startedMs > (main?.turn.progressMs ?? -Infinity);
  if (pause && phase === 'answered' && commandsSince(evidence, pause.ms).some(isNew))
    return 'a command has begun since its last reply';
  const isUnclear = !pause && (phase === 'none' || phase === 'answered');
  const hasLaterAgent = facts.conversations.some(({ lastMs }) => lastMs > (main?.lastMs ?? 0));
  const lastMs = Math.min(facts.lastMs, evidence.process ? Infinity : facts.writtenMs);
  return (isUnclear || hasLaterAgent) && !isPast(lastMs + GUESS_BUSY_MS)
    ? 'it wrote in the last minute'
    : null;
}

/** Whether it could be at a prompt that its client does not record. */
export const mayWait = (known: Case): boolean =>
  Boolean(known.evidence.process) && (known.main?.turn.phase === 'answered' || workOf(known) !== null);

export const mayShowPrompt = (known: Case): boolean =>
  !known.main || mayWait(known) || known.main.turn.proposedPlan !== null;

export const hasHadKeys = ({ evidence, facts }: Case): boolean =>
  (evidence.typedMs ?? -Infinity) > facts.lastMs;

const showsNoPrompt = ({ pane }: Evidence): boolean =>
  /^(?:busy|idle|input|answered)$/.test(pane?.shows ?? '');

const hasStarted = ({ call, conversation }: Case['calls'][number]): boolean =>
  conversation.hasStarted(call.id);

/** A call and those that end together with it. None of them asks while another runs. */
const batchOf = ({ call, conversation }: Case['calls'][number], calls: Case['calls']): CallFact[] =>
  call.endsWithOthers
    ? calls.flatMap((other) => (other.conversation === conversation ? other.call : []))
    : [call];

/** Whether a quick call may only be waiting its turn, or be over with its result held back for a slower one. */
function mayBeHeldUp(quick: Case['calls'][number], calls: Case['calls']): boolean {
  const own = calls.filter(({ conversation }) => conversation === quick.conversation);
  if (!quick.call.endsWithOthers) return own[0] !== quick;
  return own.some((other) => other.call.onceAllowed !== 'ends at once' && !hasStarted(other));
}

/** The newest prompt that a hook has reported, unless the records, the commands or the pane show that it is past. */
function unansweredAsk({ facts, calls, evidence }: Case): BusFact | null {
  const ask = facts.bus?.asks.at(-1)?.fact;
  if (!ask || showsNoPrompt(evidence)) return null;
  const asked = calls.filter(({ call, conversation }) => isAbout(ask, conversation.file.agent, call));
  const isOpen = asked.some((each) => each.call.ms <= ask.ms && !hasStarted(each));
  const askers = facts.conversations.filter(({ file }) => ask.agentId === null || file.agent === ask.agentId);
  // Where a model answers in the user's place, a hook reports the prompt all the same.
  const open = calls.filter(({ conversation }) => askers.includes(conversation));
  if (open.length > 0 && open.every(({ call }) => call.neverAsks)) return null;
  if (!isOpen && askers.some(({ turn }) => turn.progressMs > ask.ms)) return null;
  const runs =
    asked.length > 0
      ? asked
          .flatMap((each) => batchOf(each, calls))
          .some((call) => call.toolKind === 'shell' && mayRun(evidence, call))
      : commandsSince(evidence, ask.ms).length > 0;
  return runs && evidence.pane?.shows !== 'prompt' ? null : ask;
}

/** In order. The first that finds something decides. */
export const RULES: Record<string, Rule> = {
  'process gone': ({ evidence }) => evidence.process?.state === 'dead' && ended('its process has exited'),

  'exit recorded': (known) => {
    const { facts, main, evidence } = known;
    const hasStopped = !evidence.process && !main && facts.bus?.hasStopped;
    return (
      ((!evidence.process?.pid && isClosed(known)) || hasStopped) && ended('its last record is its exit')
    );
  },

  'no process': ({ evidence, main }) =>
    !evidence.process && evidence.isComplete && main?.lastRecord?.isListed
      ? ended('no running client has it')
      : null,

  'terminal left': (known) =>
    known.evidence.process?.isLeft && !workOf(known) && ended('no terminal shows it, and its turn is over'),

  'long silence': ({ evidence: { process, stated }, facts, isPast }) =>
    process?.state !== 'alive' &&
    isPast(restsUntilMs({ process, stated })) &&
    isPast(Math.min(facts.lastMs, process ? Infinity : facts.writtenMs) + GUESS_LIVE_MS) &&
    ended('no process can be checked, and it has written nothing for 10 minutes'),

  suspended: ({ evidence }) =>
    evidence.process?.isStopped && {
      status: 'idle',
      saw: 'its process is stopped, as by Ctrl+Z',
      isExact: true,
    },

  // A session that is resumed does not ask again.
  'plan proposed': ({ main, evidence }) => {
    const { process } = evidence;
    const plan = !showsNoPrompt(evidence) && main?.turn.proposedPlan;
    if (!plan || !process?.pid || plan.ms < (process.startedMs ?? -Infinity)) return null;
    return { status: 'waiting', saw: 'its turn ended with a plan', waitKind: 'plan', sinceMs: plan.ms };
  },

  // Without a terminal to state its status, a client records prompts that it answers by itself.
  'prompt recorded': ({ calls, evidence, isPast }) => {
    const [asking] = calls
      .flatMap(({ call, conversation }) => {
        const step = conversation.steps.get(call.id);
        return step?.asks ? { call, step } : [];
      })
      .sort((a, b) => a.step.offset - b.step.offset);
    if (!asking || !(evidence.stated || isPast(asking.step.ms + CALL_START_MS))) return null;
    const saw = 'its client has recorded a prompt, and no answer';
    return { status: 'waiting', saw, isExact: true, sinceMs: asking.step.ms, call: asking.call };
  },

  // A lead says that it is busy for as long as it has a team.
  'team at rest': (known) =>
    known.evidence.stated?.status === 'busy' &&
    known.evidence.team?.isResting &&
    !workOf(known) && {
      status: 'idle',
      saw: 'its turn is over and its teammates rest',
      sinceMs: known.evidence.stated.sinceMs,
    },

  registry: ({ evidence: { stated, pane } }) =>
    stated && {
      ...stated,
      waitKind: pane?.kind ?? stated.waitKind,
      saw: `its client says ${stated.status}`,
      isExact: true,
    },

  // No hook reports an approval. So after a key, only a pane can tell that the prompt is still there.
  hook: (known) => {
    const ask = mayWait(known) && unansweredAsk(known);
    if (!ask) return null;
    const { pane, typedMs = 0 } = known.evidence;
    const isExact = pane?.shows === 'prompt' || typedMs <= ask.ms;
    return {
      status: 'waiting',
      saw: `a hook has reported a prompt${isExact ? '' : ', which keys may have answered'}`,
      isExact,
    };
  },

  'question open': (known) => {
    const asking = known.calls.find(({ call }) => call.toolKind === 'ask' || call.onceAllowed === 'asks');
    if (!asking || !mayWait(known)) return null;
    return { status: 'waiting', saw: 'a call that asks the user has no answer', call: asking.call };
  },

  pane: (known) => {
    const { shows, kind: waitKind, sinceMs } = known.evidence.pane ?? {};
    const saw = 'its pane shows a prompt';
    // A menu that the user has opened between turns is no wait.
    return (
      shows === 'prompt' &&
      mayShowPrompt(known) && { status: 'waiting', saw, waitKind, sinceMs, call: loggedCall(known) }
    );
  },

  'pane alone': ({ evidence: { patterns, pane }, isPast }) => {
    if (!patterns) return null;
    if (!pane) return { status: 'idle', saw: 'its pane has not been read' };
    const { shows, sinceMs, changesUntilMs } = pane;
    if (shows === 'busy' || shows === 'idle')
      return { status: shows, saw: `its pane matches a pattern for ${shows}`, sinceMs };
    return changesUntilMs && !isPast(changesUntilMs)
      ? { status: 'busy', saw: 'its pane keeps changing', sinceMs }
      : { status: 'idle', saw: 'its pane is still', sinceMs: changesUntilMs ?? sinceMs };
  },

  'start held up': ({ evidence: { process }, isPast }) =>
    process?.isStarting &&
    isPast((process.startedMs ?? 0) + START_UP_MS) && {
      status: 'waiting',
      saw: 'its client has opened no session yet',
      waitKind: 'dialog',
    },

  'prompt logged': (known) => {
    const call = loggedCall(known);
    if (call === undefined || !mayWait(known) || showsNoPrompt(known.evidence)) return null;
    const waitKind = call ? null : 'permission';
    return { status: 'waiting', saw: 'its client has logged a prompt for an open call', call, waitKind };
  },

  'call not started': (known) => {
    const { calls, evidence, isPast } = known;
    if (!mayWait(known) || showsNoPrompt(evidence)) return null;
    const held = calls.find((each) => {
      const { onceAllowed, ms } = each.call;
      if (hasStarted(each) || !onceAllowed || !isPast(ms + CALL_START_MS)) return false;
      if (onceAllowed === 'ends at once') return !mayBeHeldUp(each, calls);
      const wasLookedFor = (evidence.commands?.lookedMs ?? 0) > ms + CALL_START_MS / 2;
      return onceAllowed !== 'has a process' || (wasLookedFor && !mayRun(evidence, each.call));
    });
    const call = held?.call.onceAllowed === 'is recorded' ? held.call : undefined;
    return held && { status: 'waiting', saw: 'a call that needs approval has not started', call };
  },

  'pane at rest': ({ evidence }) =>
    evidence.pane?.shows === 'idle' && { status: 'idle', saw: 'its pane shows that it awaits a prompt' },

  'at work': (known) => {
    const saw = workOf(known);
    return saw ? { status: 'busy', saw, sinceMs: known.main?.turn.lastPrompt?.ms } : null;
  },

  // Without the keys, it may be a screen that lags behind the end of the turn.
  'pane at work': (known) =>
    known.evidence.pane?.shows === 'busy' &&
    hasHadKeys(known) && { status: 'busy', saw: 'its pane shows work that its user has started' },

  'at rest': ({ main }) => ({
    status: 'idle',
    saw: main ? 'no turn is open' : 'it has had no prompt',
    isExact: !main,
  }),
};
