import type { Git, Outcome, Session } from '../../../model/schema/session.ts';
import { formatCount, plural } from '../../format.ts';
import { stateWord } from '../../model/state-word.ts';
import {
  dotted,
  joined,
  type Line,
  line,
  lineWidth,
  look,
  type Part,
  shorten,
  span,
} from '../../paint/line.ts';
import { SYMBOL } from '../../widgets/symbols.ts';

// The LEFT BEHIND column: what a session has done to the project, whatever its reply claims.

const TESTS: Record<NonNullable<Outcome['tests']>, Part> = {
  passed: look.done('✓ tests'),
  failed: look.alarm('✗ tests'),
  outdated: look.warn('untested'),
  unknown: look.dim('? tests'),
};

/** These files are the worktree's, so with others at work there they need not be this session's. */
const dirtyText = ({ dirty, stale, shared }: Git): Part =>
  (dirty !== 0 || stale) && [
    stale && [SYMBOL.stale, ' '],
    (shared > 0 ? look.dim : span)(`${formatCount(dirty)} dirty`),
    shared > 0 && [' ', SYMBOL.shared],
  ];

const upstreamText = ({ ahead, behind }: Git): Part =>
  joined([!!ahead && `↑${formatCount(ahead)}`, !!behind && look.dim(`↓${formatCount(behind)}`)], ' ');

/** Of a session that the daemon does not hold, only the outcome is known. */
type Leaver = Session | { outcome: Outcome; status: 'ended'; git: null };

/** The most important comes first, as the last ones may not fit. */
export function leftBehind(session: Leaver): Line[] {
  const { outcome, git } = session;
  const { tests, commits, pull_request, pending } = outcome;
  // At work, a session is between an edit and a test run most of the time.
  const isTelling = tests !== 'outdated' || session.status !== 'busy';
  return [
    tests && isTelling && TESTS[tests],
    pull_request && look.info(`PR #${pull_request.number}`),
    git && dirtyText(git),
    !pull_request && commits > 0 && plural(commits, 'commit'),
    git && upstreamText(git),
    pending > 0 &&
      session.status !== 'ended' &&
      ['asks', 'interrupted'].includes(stateWord(session)) &&
      look.running(`${formatCount(pending)} pending`),
  ]
    .map((item) => line(item))
    .filter((item) => item.length > 0);
}

/** As many whole items as fit, with `…` for the rest: half of `PR #482` would be another number. */
export function leftBehindCell(session: Leaver, width: number): Line {
  const items = leftBehind(session);
  for (let count = items.length; count > 0; count--) {
    const cell = line(dotted(...items.slice(0, count)), count < items.length && look.dim(' …'));
    if (lineWidth(cell) <= width) return cell;
  }
  return shorten(items[0], width);
}
