import type { Attention, Pane } from './schema/session.ts';

/** Says that the user has read one attention of a session. A later one has another kind or time, and is unread. */
export type SeenMark = { session: string } & Pick<Attention, 'kind' | 'since'>;

/** The pane in which the user would read an attention. */
export interface UnreadPane {
  pane: Pick<Pane, 'socket' | 'id'>;
  mark: SeenMark;
}

export const markOf = (session: string, { kind, since }: Attention): SeenMark => ({ session, kind, since });

export const withSeen = (attention: Attention | null, mark: SeenMark | undefined): Attention | null =>
  attention && { ...attention, seen: mark?.kind === attention.kind && mark.since === attention.since };
