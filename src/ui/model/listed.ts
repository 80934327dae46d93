import { countSessions } from '../../model/counts.ts';
import { perView } from './view.ts';

/** The sessions of the Live table: the live ones, and those that died until the user has seen them. */
export const listedSessions = perView((view) =>
  view.sessions.filter(
    (entry) => entry.session.status !== 'ended' || (entry.session.attention && view.marks.keepsPlace(entry)),
  ),
);

/** The counts of the tab bar, the table's heading and the status bar. */
export const listedCounts = perView((view) =>
  countSessions(listedSessions(view).map(({ session }) => session)),
);
