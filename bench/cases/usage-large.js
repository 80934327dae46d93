import { besideRival } from '../beside-rival.js';
import { claudeHistory } from '../histories.js';
import { installRival } from '../rival.js';

/** Ten times the usual size, for which the temporary folder needs 10 GB. */
export default async ({ scratch, report }) => {
  const rival = await installRival(scratch());
  const home = scratch();
  await besideRival({
    home,
    rival,
    report,
    product: 'claude',
    history: claudeHistory(home, 10e9),
    rounds: 1,
  });
};
