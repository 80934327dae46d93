import type { HarnessState } from '../../model/schema/harness.ts';
import type { Attention, Session } from '../../model/schema/session.ts';

/** A session is missing from the state while its host is out of reach, and is not told of again when it is back. */
const KEEP_ABSENT_MS = 7 * 86_400_000;
const MAY_CHANGE_OCCASIONS =
  /^\/(?:catching_up$|hosts|sessions\/[^/]+(?:$|\/(?:status$|stale$|attention|outcome|finished_at)))/;

/** One period in which a session has something for the user. It is the same object for as long as that lasts. */
export interface Occasion {
  readonly id: string;
  /** It began while we watched. Any other is history. */
  readonly isNews: boolean;
  session: Session;
  kind: Attention['kind'];
  since: string;
  /** Its beginning by the clock of its own machine, which no new measurement of that clock moves. */
  stamp: string;
  callId: string | null;
}

type Sighting = Omit<Occasion, 'id' | 'isNews'>;

/** What is kept of a session. Its last end of a turn is kept apart, as a dialog may cover that for a while. */
interface Memory {
  current?: Occasion;
  lastWait?: Occasion;
  lastEnd?: Occasion;
  /** It has been busy since the last end of a turn. */
  hasWorked: boolean;
  wasOpen: boolean;
  heardMs: number;
}

/** Whether a change of the state, by its patched paths, can bear on any occasion. */
export const mayChangeOccasions = (paths: string[] | null): boolean =>
  paths?.some((path) => MAY_CHANGE_OCCASIONS.test(path)) ?? true;

const isWait = (kind: Attention['kind']): boolean => kind !== 'done' && kind !== 'failed' && kind !== 'died';

function sightingOf(session: Session): Sighting | null {
  const { attention, finished_at } = session;
  const since = attention?.since ?? finished_at;
  if (!since) return null;
  const stamp = attention?.host_since ?? since;
  return { session, kind: attention?.kind ?? 'done', since, stamp, callId: attention?.call_id ?? null };
}

/** Whether a wait that has had no break is still the same. Learning which call asks may refine its kind and time. */
function isSameWait(before: Sighting, now: Sighting): boolean {
  if (before.callId !== null && now.callId !== null) return before.callId === now.callId;
  if (before.stamp === now.stamp || before.callId !== now.callId) return true;
  // A wait that only a pane shows dates from when the daemon first saw it, so a new daemon gives another time.
  const [a, b] = [before, now].map(({ kind, session }) =>
    JSON.stringify([kind, session.prompts, session.last_record_at, session.attention?.target]),
  );
  return now.session.status_guessed && a === b;
}

/** A session that has exited has no attention, and so no time by its own machine's clock. */
const isSameEnd = (before: Sighting, now: Sighting): boolean =>
  before.kind === now.kind &&
  (now.session.attention ? before.stamp === now.stamp : before.session.prompts === now.session.prompts);

/** The known occasion that this is, if it is one. */
function knownAs({ current, lastWait, lastEnd }: Memory, now: Sighting): Occasion | null {
  if (!isWait(now.kind)) return lastEnd && isSameEnd(lastEnd, now) ? lastEnd : null;
  if (!lastWait) return null;
  if (lastWait === current) return isSameWait(lastWait, now) ? lastWait : null;
  return lastWait.stamp === now.stamp && lastWait.callId === now.callId ? lastWait : null;
}

function isNews(memory: Memory | undefined, { kind, since, session }: Sighting, startMs: number): boolean {
  const isAfterStart = (time: string | null): boolean => Date.parse(time ?? '') >= startMs;
  if (isWait(kind)) return memory !== undefined || isAfterStart(since);
  // A death dates from the last sign of life.
  if (kind === 'died') return memory?.wasOpen === true || isAfterStart(since);
  // A resumed session shows the end of its last turn again.
  if (since < (session.opened_at ?? '')) return false;
  // A turn's end dates from its last reply, and hooks may keep the client busy for long after that.
  return isAfterStart(since) || (memory ? memory.hasWorked : isAfterStart(session.status_since));
}

/**
 * Decides what is an occasion and which are new, for the viewer, `notify` and `wait`. It compares states and needs
 * no events, so what happened while the daemon or a link was down is found in the first state after that.
 */
export class Occasions {
  private readonly memories = new Map<string, Memory>();

  /** `startOf`: the time from which a host, or with null this machine, counts as watched. */
  constructor(private readonly startOf: (host: string | null) => number) {}

  /** Takes a state that has caught up, and gives the occasions that stand in it. A stale row has none. */
  update({ sessions }: HarnessState): Occasion[] {
    const nowMs = Date.now();
    const standing = Object.entries(sessions).flatMap(([id, session]) =>
      session.stale ? [] : (this.track(id, session, nowMs) ?? []),
    );
    for (const [id, { heardMs }] of this.memories)
      if (!sessions[id] && nowMs - heardMs > KEEP_ABSENT_MS) this.memories.delete(id);
    return standing;
  }

  private track(id: string, session: Session, nowMs: number): Occasion | undefined {
    const before = this.memories.get(id);
    const memory = before ?? { hasWorked: false, wasOpen: false, heardMs: nowMs };
    const now = sightingOf(session);
    this.memories.set(id, memory);
    memory.heardMs = nowMs;
    memory.hasWorked ||= session.status === 'busy';
    memory.wasOpen ||= session.status !== 'ended';
    if (!now) return (memory.current = undefined);
    // The state is patched in place, and a wait is compared with what it was.
    now.session = { ...session, attention: session.attention && { ...session.attention } };
    const known = knownAs(memory, now);
    memory.current = known
      ? Object.assign(known, now, { callId: now.callId ?? known.callId })
      : { id, isNews: isNews(before, now, this.startOf(session.host)), ...now };
    if (isWait(now.kind)) memory.lastWait = memory.current;
    else Object.assign(memory, { lastEnd: memory.current, hasWorked: false });
    return memory.current;
  }
}
