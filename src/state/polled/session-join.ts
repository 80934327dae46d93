import { sameJson } from '../../model/patch.ts';
import type { Session } from '../../model/schema/session.ts';
import { reuse } from './records.ts';

/** Joins a poller's items with a small part of each session. The result is cached until either side changes. */
export abstract class SessionJoin<Part, Item> {
  /** Set it when the poller's side has changed. */
  protected dirty = false;
  private readonly parts = new Map<string, Part>();
  private items: Record<string, Item> = {};

  /** Gives null for a session that has nothing to do with the join. */
  protected abstract pick(session: Session, id: string): Part | null;
  protected abstract join(parts: Part[], before: Record<string, Item>): Record<string, Item>;

  get value(): Record<string, Item> {
    if (this.dirty) this.items = reuse(this.items, this.join([...this.parts.values()], this.items));
    this.dirty = false;
    return this.items;
  }

  update(id: string, session: Session | undefined): void {
    const part = (session && this.pick(session, id)) ?? undefined;
    if (sameJson(this.parts.get(id), part)) return;
    if (part === undefined) this.parts.delete(id);
    else this.parts.set(id, part);
    this.dirty = true;
  }
}
