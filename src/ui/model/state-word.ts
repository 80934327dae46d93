import { groupOf } from '../../model/counts.ts';
import type { Session } from '../../model/schema/session.ts';

/** The word for a session's state. A turn that is over is `done` only if there is no more to say of its end. */
export function stateWord(session: Session): string {
  const group = groupOf(session);
  if (group === 'stale') return group;
  if (group === 'done' || group === 'idle') {
    const { asks, interrupted, pending } = session.outcome;
    if (asks) return 'asks';
    if (interrupted) return 'interrupted';
    if (pending > 0) return 'pending';
  }
  const kind = session.attention?.kind;
  return kind === 'permission' ? 'approve' : (kind ?? group);
}

/** The word that a stale session had when its host was last heard. */
export const lastStateWord = (session: Session): string => stateWord({ ...session, stale: false });
