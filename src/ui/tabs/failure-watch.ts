import type { Event } from '../../model/schema/event.ts';
import { eventKey } from '../model/event-log.ts';
import type { View } from '../model/view.ts';
import { isFailure } from '../widgets/event-cells.ts';

/** Finds the failures that are new since the last frame. Those read while catching up, or fetched for an old session, do not count. */
export class FailureWatch {
  private seen: Set<string> | null = null;

  arrivals({ allEvents, state }: View): Event[] {
    const { seen } = this;
    const failures = allEvents.filter(isFailure);
    this.seen = state.catching_up ? null : new Set(failures.map(eventKey));
    if (!seen || state.catching_up) return [];
    const isInState = ({ session, id }: Event): boolean =>
      session === null || state.sessions[session]?.recent_events[id] !== undefined;
    return failures.filter((event) => !seen.has(eventKey(event)) && isInState(event));
  }
}
