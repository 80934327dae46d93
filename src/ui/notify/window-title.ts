import { needsUser } from '../../model/counts.ts';
import type { Replica } from '../../protocol/replica.ts';
import { mayChangeOccasions } from './occasions.ts';
import { NAME } from './text.ts';

/** Keeps the count of sessions that need the user in the window's title, until the result is called. */
export function keepWindowTitle(replica: Replica, setTitle: (title: string) => void): () => void {
  const onChange = (paths: string[] | null): void => {
    if (!mayChangeOccasions(paths)) return;
    const inNeed = Object.values(replica.state?.sessions ?? {}).filter(needsUser).length;
    setTitle(inNeed > 0 ? `(${inNeed}) ${NAME}` : NAME);
  };
  replica.on('change', onChange);
  onChange(null);
  return () => void replica.off('change', onChange);
}
