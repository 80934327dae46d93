import { compareEvents } from '../../model/events.ts';
import type { Event } from '../../model/schema/event.ts';
import { formatCount } from '../format.ts';
import { eventKey } from '../model/event-log.ts';
import { perView, type View } from '../model/view.ts';
import { look, type Part } from '../paint/line.ts';
import { eventInfo, eventTint } from './event-cells.ts';
import { ListPanel, type ListSpec } from './list.ts';
import type { Motion } from './panel.ts';

interface StreamSpec extends Omit<ListSpec<Event>, 'key' | 'rowInfo' | 'tint'> {
  /** `items` are given oldest first, whichever way they are shown. */
  newestFirst: boolean;
  /** Names what the events are about. A pause ends when this changes. */
  contentKey?(view: View): string | undefined;
}

/**
 * The current version of an event: a paused list may hold an older one, as of a call that has since returned.
 * A failure does not change, and may have been merged from several events.
 */
const latest = (event: Event, { state }: View): Event =>
  event.outcome === 'errored'
    ? event
    : ((event.session === null ? state : state.sessions[event.session])?.recent_events[event.id] ?? event);

/** Follows the newest event until the user moves. Then it pauses on a copy, which keeps what the daemon drops. */
export class StreamPanel extends ListPanel<Event> {
  private newestFirst: boolean;
  private readonly liveItems = perView((view) => this.stream.items(view));
  private frozen: { events: Event[]; newest: Event; contentKey: string | undefined } | null = null;

  constructor(private readonly stream: StreamSpec) {
    super({
      ...stream,
      tint: (event, view) => eventTint(latest(event, view)),
      key: eventKey,
      draw: (event, view, width) => stream.draw(latest(event, view), view, width, false),
      rowInfo: (event, view) => eventInfo(latest(event, view), view),
    });
    this.newestFirst = stream.newestFirst;
  }

  get paused(): boolean {
    return this.frozen !== null;
  }

  override reset(): void {
    super.reset();
    this.frozen = null;
  }

  reverse(): void {
    this.newestFirst = !this.newestFirst;
    this.frozen?.events.reverse();
  }

  override move(view: View, motion: Motion): void {
    if (motion === 'end') return this.reset();
    const events = this.items(view);
    const newest = events.at(this.newestFirst ? 0 : -1);
    // The first step only shows the selection, on the newest event.
    const first = !this.frozen && (motion === 1 || motion === -1);
    if (newest) this.frozen ??= { events, newest, contentKey: this.stream.contentKey?.(view) };
    if (motion === 'home') super.move(view, this.newestFirst ? 'end' : 'home');
    else super.move(view, first ? 0 : motion);
  }

  protected override collect(view: View): Event[] {
    if (this.frozen && this.frozen.contentKey !== this.stream.contentKey?.(view)) this.reset();
    if (this.frozen) return this.frozen.events;
    const events = this.liveItems(view);
    return this.newestFirst ? events.toReversed() : events.slice();
  }

  protected override defaultEnd(): 'start' | 'end' {
    return this.newestFirst ? 'start' : 'end';
  }

  protected override marksSelection(): boolean {
    return this.focused && this.paused;
  }

  protected override position(view: View): Part {
    if (!this.frozen) return this.focusable(view) && look.dim(this.newestFirst ? '↑ auto' : '↓ auto');
    const { newest } = this.frozen;
    const events = this.liveItems(view);
    const arrived = events.length - 1 - events.findLastIndex((event) => compareEvents(event, newest) <= 0);
    return [
      look.warn('⏸ paused'),
      look.dim(`${arrived > 0 ? ` · ${formatCount(arrived)} new` : ''} · End resumes`),
    ];
  }
}
