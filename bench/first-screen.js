import { bin } from '../test/support/programs.js';
import { openTerminal } from '../test/support/tmux.js';
import { median } from './measure.js';
import { control } from './terminal.js';

const ROUNDS = 7;

/** The median time from Enter at a shell to a screen that names a session's project. */
export async function firstScreenMs(home, afterEach) {
  const terminal = await openTerminal(home);
  const { press, written } = await control(home, terminal);
  const times = [];
  while (times.length < ROUNDS) {
    await terminal.type(`'${process.execPath}' '${bin('mishkan-watch')}'; echo "left $?"`);
    const shown = written('project-');
    const start = performance.now();
    press('Enter');
    await shown;
    times.push(performance.now() - start);
    const left = written('left 0');
    press('q');
    await left;
    await afterEach?.();
  }
  return median(times);
}
