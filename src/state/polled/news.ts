import { makeEvent, ringOf } from '../events.ts';
import type { Event, EventRing } from '../schema/event.ts';

export type Told = Pick<Event, 'type' | 'source' | 'project' | 'payload'> & Partial<Event>;

/** The events that belong to no session. */
export class News {
  ring: EventRing = {};
  /** When the first values came. What happened before then is history. */
  startedMs = Infinity;
  private untold: Event[] = [];
  private count = 0;

  tell(ms: number, parts: Told): void {
    const event = makeEvent(ms, {
      id: `${parts.source}:${ms}:${++this.count}`,
      offset: this.count,
      ...parts,
    });
    if (Object.hasOwn(this.ring, event.id)) return;
    this.ring = ringOf([...Object.values(this.ring), event]);
    this.untold.push(event);
  }

  take(): Event[] {
    return this.untold.splice(0);
  }
}
