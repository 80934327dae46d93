import { findSession, sessionsNamed } from '../../model/find-session.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Session } from '../../model/schema/session.ts';
import { stateWord } from '../../ui/model/state-word.ts';
import { type Occasion, Occasions } from '../../ui/notify/occasions.ts';

export interface Goal {
  /** Without it, either will do. */
  until?: 'done' | 'waiting';
  ignorePending?: boolean;
}

export type Verdict =
  | { occasion: Occasion; exitCode: 0 | 1; isSure: boolean }
  /** Why what it waits for cannot come. */
  | { reason: string; exitCode: 1; isSure: false };

/** A session that the command line names. */
interface Target {
  wanted: string;
  /** Null until it is found. */
  id: string | null;
  /** As it was when it was last seen open. */
  open?: Pick<Session, 'pid' | 'host' | 'prompts'> & { hasPlan: boolean; siblings: string[] };
}

function meets({ until, ignorePending }: Goal, { kind, session: { outcome } }: Occasion): boolean {
  if (kind !== 'done') return until !== 'done';
  if (outcome.asks && until !== 'done') return true;
  return until !== 'waiting' && (outcome.pending === 0 || ignorePending === true);
}

/** The open sessions of one client. */
const sessionsOf = ({ sessions }: HarnessState, { pid, host }: Pick<Session, 'pid' | 'host'>): string[] =>
  Object.entries(sessions).flatMap(([id, other]) =>
    pid !== null && other.pid === pid && other.host === host ? id : [],
  );

/** The session that its client has opened in its place, as on `/clear`. */
const successorOf = (state: HarnessState, { open }: Target): string | undefined =>
  open && sessionsOf(state, open).find((id) => !open.siblings.includes(id));

/** The session under whose id the same work goes on. */
function heirOf(state: HarnessState, target: Target): string | undefined {
  const { id, open } = target;
  // In a home that two machines share, a session passes to its own machine once that is reached.
  const moved = Object.keys(state.sessions).find((key) => key.startsWith(`${id}@`));
  if (moved && !state.sessions[id ?? '']) return moved;
  // A client may take its real id at the first prompt, and another for a plan that clears the context.
  return open?.prompts === 0 || open?.hasPlan ? successorOf(state, target) : undefined;
}

/** Nothing is known of a host's sessions while its link is down, also where they are missing from the state. */
function isOutOfReach({ hosts, sessions }: HarnessState, { id, wanted }: Target): boolean {
  const [, host = ''] = /@([^@]+)$/.exec(id ?? wanted) ?? [];
  return sessions[id ?? '']?.stale ?? (Object.hasOwn(hosts, host) && hosts[host]?.state !== 'up');
}

/** Judges each state for `wait`. A verdict that is not sure counts only if it still holds a moment later. */
export class Waiter {
  private readonly occasions: Occasions;
  private readonly targets: Target[];
  /** The occasions that stood without meeting the goal, as a turn's end does while background work goes on. */
  private readonly passedOver = new WeakSet<Occasion>();

  constructor(
    wanted: string[],
    private readonly goal: Goal,
    startMs: number,
  ) {
    this.occasions = new Occasions(() => startMs);
    this.targets = wanted.map((name) => ({ wanted: name, id: null }));
  }

  /** Tells a person why it has not returned, as for a session whose background work goes on. */
  progress({ sessions }: HarnessState): string {
    const named = this.targets.map(({ id, wanted }) => {
      const session = sessions[id ?? ''];
      return session
        ? `${session.title ?? id} (${stateWord(session)})`
        : `${wanted} (its host is not reached yet)`;
    });
    return `Waiting for ${named.join(', ') || 'a session'}.`;
  }

  /** Takes a state that has caught up. Null to go on waiting. */
  judge(state: HarnessState): Verdict | null {
    const standing = this.occasions.update(state);
    for (const target of this.targets) this.follow(state, target);
    const unknown = this.targets.find((target) => target.id === null && !isOutOfReach(state, target));
    if (unknown)
      return { reason: `${findSession(state.sessions, unknown.wanted)}`, exitCode: 1, isSure: false };
    const isOver = this.targets.length > 0 && this.targets.every((target) => this.hasEnded(state, target));
    for (const occasion of standing) if (!meets(this.goal, occasion)) this.passedOver.add(occasion);
    const met = standing.filter((occasion) => this.counts(occasion) && meets(this.goal, occasion));
    const occasion = met.find((each) => this.isSure(each)) ?? met[0];
    if (occasion)
      return {
        occasion,
        exitCode: isOver && occasion.kind !== 'done' ? 1 : 0,
        isSure: this.isSure(occasion),
      };
    if (!isOver) return null;
    return { reason: this.targets.map((each) => endOf(state, each)).join('; '), exitCode: 1, isSure: false };
  }

  private counts({ id, isNews, session }: Occasion): boolean {
    if (this.targets.length === 0) return isNews;
    return this.targets.some((target) => target.id === id) && (isNews || session.status !== 'ended');
  }

  /**
   * - One from before our start may be over, if a prompt or an answer was typed just now.
   * - When background work ends, it wakes its session a moment later.
   * - A process may be seen to go before its last records are read.
   * - Which call asks may be learnt after the wait itself.
   */
  private isSure(occasion: Occasion): boolean {
    const { isNews, kind, session } = occasion;
    const lacksCall = kind === 'permission' && session.attention?.tool === null;
    return isNews && !this.passedOver.has(occasion) && session.status !== 'ended' && !lacksCall;
  }

  private hasEnded(state: HarnessState, target: Target): boolean {
    const status = state.sessions[target.id ?? '']?.status ?? 'ended';
    return status === 'ended' && !isOutOfReach(state, target);
  }

  private follow(state: HarnessState, target: Target): void {
    const { id, open } = target;
    if (id === null) {
      const [found, another] = sessionsNamed(state.sessions, target.wanted);
      if (found && !another) target.id = found[0];
    } else if (this.hasEnded(state, target)) {
      target.id = heirOf(state, target) ?? id;
    }
    const session = state.sessions[target.id ?? ''];
    if (!session || session.status === 'ended') return;
    const { pid, host, prompts, attention } = session;
    const hasPlan = attention ? attention.kind === 'plan' : open?.hasPlan === true;
    target.open = { pid, host, prompts, hasPlan, siblings: sessionsOf(state, session) };
  }
}

function endOf(state: HarnessState, target: Target): string {
  const how =
    state.sessions[target.id ?? '']?.attention?.kind === 'died' ? 'has died in mid-turn' : 'has ended';
  const successor = successorOf(state, target);
  return `${target.id} ${how}${successor ? `, and its client has gone on with ${successor}` : ''}`;
}
