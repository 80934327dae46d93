import type { Event } from '../../model/schema/event.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Size } from '../paint/painter.ts';
import type { LabelOf } from './labels.ts';
import { ReadMarks, type SessionEntry } from './read-marks.ts';

export type { SessionEntry };

/** Narrower than this, panels are stacked. */
const COMPACT_BELOW_COLUMNS = 100;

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
    readonly marks = new ReadMarks(),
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

  /** Whether something of this project is shown. A worktree counts as its repository. */
  shows(project: string | null): boolean {
    if (this.project === null || project === this.project) return true;
    return this.state.worktrees[project ?? '']?.repository === this.project;
  }

  get sessions(): SessionEntry[] {
    return sessionsOf(this);
  }

  /** Oldest first. */
  get events(): Event[] {
    return this.project === null ? this.allEvents : eventsOfProject(this);
  }

  /** The same, and those of the latest old sessions are fetched: for a list that goes back in time. */
  get eventsWithOld(): Event[] {
    this.wantEventsOf(this.sessions);
    return this.events;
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

const sessionsOf = perView((view): SessionEntry[] =>
  Object.entries(view.state.sessions)
    .filter(([, session]) => session.repository === view.project || view.shows(session.project))
    .map(([id, session]) => ({ id, session })),
);

const eventsOfProject = perView((view): Event[] =>
  view.allEvents.filter(
    (event) =>
      (event.session ?? event.project) === null ||
      view.state.sessions[event.session ?? '']?.repository === view.project ||
      view.shows(event.project),
  ),
);
