import { startDaemon, stopDaemon } from '../../test/support/programs.js';
import { firstScreenMs } from '../first-screen.js';
import { team } from '../viewer-team.js';

export default async function ({ scratch, report }) {
  const home = scratch();
  team(home);
  const coldMs = await firstScreenMs(home, () => stopDaemon(home));
  report('first screen of 10 sessions, no daemon', coldMs, 'ms', { atMost: 800 });
  await startDaemon(home, [], { keepFrames: false });
  report('first screen of 10 sessions, daemon running', await firstScreenMs(home), 'ms', { atMost: 300 });
}
