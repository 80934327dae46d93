import { makeEvent, ringOf } from '../../model/events.ts';
import type { Event, EventRing } from '../../model/schema/event.ts';

type EventParts = Pick<Event, 'type' | 'source' | 'project' | 'payload'> & Partial<Event>;

/** The events that come from pollers, and so belong to no session. */
export class PollerEvents {
  ring: EventRing = {};
  /** When the first values came. What happened before then is history. */
  startedMs = Infinity;
  readonly unpublished: Event[] = [];
  private count = 0;

  add(ms: number, parts: EventParts): void {
    const event = makeEvent(ms, {
      id: `${parts.source}:${ms}:${++this.count}`,
      offset: this.count,
      ...parts,
    });
    if (Object.hasOwn(this.ring, event.id)) return;
    this.ring = ringOf([...Object.values(this.ring), event]);
    this.unpublished.push(event);
  }
}
