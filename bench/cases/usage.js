import { besideRival } from '../beside-rival.js';
import { claudeHistory, codexHistory, openCodeHistory } from '../histories.js';
import { installRival } from '../rival.js';

const HISTORIES = [
  { product: 'claude', write: (home) => claudeHistory(home, 100e6), targets: { later: 1 } },
  {
    product: 'claude',
    write: (home) => claudeHistory(home, 1e9),
    targets: { first: 0.6, later: 3, peakMb: 300 },
  },
  { product: 'codex', write: (home) => codexHistory(home, 500e6), targets: { later: 1 } },
  { product: 'opencode', write: (home) => openCodeHistory(home, 5000), rounds: 3 },
];

export default async ({ scratch, report }) => {
  const rival = await installRival(scratch());
  for (const { write, ...options } of HISTORIES) {
    const home = scratch();
    await besideRival({ home, rival, report, history: write(home), ...options });
  }
};
