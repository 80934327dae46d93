import type { Outcome, Session } from '../../../model/schema/session.ts';
import { formatCount, plural } from '../../format.ts';
import { stateWord } from '../../model/state-word.ts';
import { dotted, type Line, line, lineWidth, look, type Part, shorten } from '../../paint/line.ts';

// The LEFT BEHIND column: what a session has done to the project, whatever its reply claims.

const TESTS: Record<NonNullable<Outcome['tests']>, Part> = {
  passed: look.done('✓ tests'),
  failed: look.alarm('✗ tests'),
  outdated: look.warn('untested'),
  unknown: look.dim('? tests'),
};

/** The most important comes first, as the last ones may not fit. */
export function leftBehind(session: Session): Line[] {
  const { tests, commits, pull_request, pending } = session.outcome;
  // At work, a session is between an edit and a test run most of the time.
  const isTelling = tests !== 'outdated' || session.status !== 'busy';
  return [
    tests && isTelling && TESTS[tests],
    pull_request && look.info(`PR #${pull_request.number}`),
    !pull_request && commits > 0 && plural(commits, 'commit'),
    pending > 0 &&
      ['asks', 'interrupted'].includes(stateWord(session)) &&
      look.running(`${formatCount(pending)} pending`),
  ]
    .map((item) => line(item))
    .filter((item) => item.length > 0);
}

/** As many whole items as fit, with `…` for the rest: half of `PR #482` would be another number. */
export function leftBehindCell(session: Session, width: number): Line {
  const items = leftBehind(session);
  for (let count = items.length; count > 0; count--) {
    const cell = line(dotted(...items.slice(0, count)), count < items.length && look.dim(' …'));
    if (lineWidth(cell) <= width) return cell;
  }
  return shorten(items[0], width);
}
