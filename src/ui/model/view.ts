import { shortenerOf } from '../../model/short-ids.ts';
import type { Event } from '../../model/schema/event.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { pathOn } from '../format.ts';
import type { Size } from '../paint/painter.ts';
import type { LabelOf } from './labels.ts';
import { memo } from './memo.ts';
import { Reading } from './reading.ts';
import { type SessionEntry, SessionIndex } from './session-index.ts';

export type { SessionEntry };

/** Narrower than this, panels are stacked. */
const COMPACT_BELOW_COLUMNS = 100;

/** A worktree counts as its repository. */
const isPartOf = (whole: string, project: string | null, worktrees: HarnessState['worktrees']): boolean =>
  project !== null && (project === whole || worktrees[project]?.repository === whole);

/** The state and the time, as one frame or one key press sees them. */
export class View {
  readonly compact: boolean;
  readonly nowMs = Date.now();
  private nextFrameMs = this.nowMs - (this.nowMs % 1000) + 1000;
  private readonly remembered = new Map<object, unknown>();

  constructor(
    readonly state: HarnessState,
    /** The events of every project. */
    readonly allEvents: Event[],
    readonly size: Size,
    /** The only project to show, if any. */
    readonly project: string | null,
    readonly index = new SessionIndex(),
    readonly reading = new Reading(),
    /** Has these sessions' events fetched, where the state lacks them. A later view has them. */
    readonly wantEventsOf: (sessions: SessionEntry[]) => void = () => {},
    /** Has a label fetched, if it is not known yet. A later view has it. */
    readonly labelOf: LabelOf = () => null,
  ) {
    this.compact = size.width < COMPACT_BELOW_COLUMNS;
  }

  /** How long until the next frame is due if nothing happens: on the next second, unless a flash ends before. */
  get nextFrameInMs(): number {
    return this.nextFrameMs - this.nowMs;
  }

  remember<T>(key: object, compute: () => T): T {
    if (!this.remembered.has(key)) this.remembered.set(key, compute());
    return this.remembered.get(key) as T;
  }

  /** Whether something of this project is shown. */
  shows(project: string | null): boolean {
    return this.project === null || isPartOf(this.project, project, this.state.worktrees);
  }

  get sessions(): SessionEntry[] {
    return sessionsOf(this);
  }

  /** The sessions that are live or have died. */
  get currentSessions(): SessionEntry[] {
    return splitOf(this).current;
  }

  /** All the others. The same array for as long as none of them changes. */
  get pastSessions(): SessionEntry[] {
    return splitOf(this).past;
  }

  /** Oldest first. The same array for as long as no event changes, so values derived from it can be cached. */
  get events(): Event[] {
    return this.project === null ? this.allEvents : eventsOfProject(this.allEvents, this.project, this.state);
  }

  /** The same, and those of the latest old sessions are fetched: for a list that goes back in time. */
  get eventsWithOld(): Event[] {
    this.wantEventsOf(this.pastSessions);
    return this.events;
  }

  shortId(session: string): string {
    return shortenerFor(this.state.sessions)(session);
  }

  msSince(time: string | null | undefined): number | null {
    return time ? this.nowMs - Date.parse(time) : null;
  }

  /** Whether a moment is less than `ms` ago. If so, a frame is painted when it no longer is. */
  within(time: string | null | undefined, ms: number): boolean {
    const startMs = Date.parse(time ?? '');
    return !this.isBefore(startMs) && this.isBefore(startMs + ms);
  }

  /** Whether a moment is still to come. If so, a frame is painted when it has. */
  isBefore(timeMs: number): boolean {
    const isToCome = timeMs > this.nowMs;
    if (isToCome) this.nextFrameMs = Math.min(this.nextFrameMs, timeMs);
    return isToCome;
  }
}

/** A value that is worked out once for each view, however many widgets ask for it. */
export const perView =
  <T>(compute: (view: View) => T): ((view: View) => T) =>
  (view) =>
    view.remember(compute, () => compute(view));

const sessionsOf = perView((view): SessionEntry[] => [...view.currentSessions, ...view.pastSessions]);

const ofProject = (entries: SessionEntry[], project: string | null, state: HarnessState): SessionEntry[] =>
  project === null
    ? entries
    : entries.filter(
        ({ session }) =>
          pathOn(session.host, session.repository) === project ||
          isPartOf(project, pathOn(session.host, session.project), state.worktrees),
      );

const shortenerFor = memo((sessions: HarnessState['sessions']) => shortenerOf(Object.keys(sessions)));

const pastOfProject = memo(ofProject);

const splitOf = perView(({ index, state, project }) => {
  const { current, past } = index.split(state);
  return { current: ofProject(current, project, state), past: pastOfProject(past, project, state) };
});

const eventsOfProject = memo((events: Event[], project: string, state: HarnessState): Event[] =>
  events.filter((event) => {
    const { host, repository = null } = state.sessions[event.session ?? ''] ?? {};
    return (
      (event.session ?? event.project) === null ||
      pathOn(host, repository) === project ||
      isPartOf(project, pathOn(host, event.project), state.worktrees)
    );
  }),
);
