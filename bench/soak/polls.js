import { setTimeout as pause } from 'node:timers/promises';
import { startDaemon } from '../../test/support/programs.js';
import { populate } from '../idle-home.js';
import { median, rssMb } from '../measure.js';

const SPEED = 100;
const SECONDS = 144;

/** Hours of an idle daemon's polls, in minutes. */
export default async ({ scratch, report }) => {
  const home = scratch();
  populate(home);
  const env = { MISHKAN_POLL_SCALE: `${1 / SPEED}` };
  const { daemon } = await startDaemon(home, [], { keepFrames: false, env });
  const samplesMb = [];
  while (samplesMb.length < SECONDS) samplesMb.push(await pause(1000).then(() => rssMb(daemon.pid)));
  const quarter = (index) => samplesMb.slice((SECONDS * index) / 4, (SECONDS * (index + 1)) / 4);
  report(`daemon RSS at ${SPEED} times the polls, in the second quarter`, median(quarter(1)), 'MB');
  report('  and in the last', median(quarter(3)), 'MB', { atMost: 130 });
  // Garbage is collected no more often than usual, so there is more of it. What is left after that shows a leak.
  report('  the lowest in the second quarter', Math.min(...quarter(1)), 'MB');
  report('  and in the last', Math.min(...quarter(3)), 'MB');
};
