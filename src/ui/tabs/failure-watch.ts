import type { Event } from '../../model/schema/event.ts';
import type { View } from '../model/view.ts';
import { isFailure } from '../widgets/event-cells.ts';

/** Finds the failures that are new since the last frame. Those read while catching up, or fetched for an old session, do not count. */
export class FailureWatch {
  private events: Event[] | null = null;
  private failures: Event[] = [];

  arrivals({ allEvents, state }: View): Event[] {
    const [before, earlier] = [this.events, this.failures];
    this.events = state.catching_up ? null : allEvents;
    if (state.catching_up || allEvents === before) return [];
    this.failures = allEvents.filter(isFailure);
    if (before === null) return [];
    const seen = new Set(earlier);
    const isHeld = ({ session, id }: Event): boolean =>
      session === null || state.sessions[session]?.recent_events[id] !== undefined;
    // An event that is sent again, as in a new snapshot, is another object.
    const isKnown = (event: Event): boolean =>
      seen.has(event) || earlier.some((old) => old.id === event.id && old.session === event.session);
    return this.failures.filter((event) => !isKnown(event) && isHeld(event));
  }
}
