import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { bin } from '../../test/support/programs.js';
import { statusLineInput } from '../../test/support/status-line.js';
import { until } from '../../test/support/until.js';
import { median } from '../measure.js';

const ROUNDS = 30;
const OWN = 'cat >/dev/null; echo mine';

export default async function ({ scratch, report }) {
  const home = scratch();
  const settings = '.claude/settings.json';
  home.write(settings, { statusLine: { type: 'command', command: OWN } });
  spawnSync(process.execPath, [bin('mishkan-watchd'), 'hooks', 'install', '--statusline'], { env: home.env });
  const installed = JSON.parse(readFileSync(home.path(settings), 'utf8')).statusLine.command;
  // Each run has a session and a new figure of its own, so that it writes.
  const timeMs = (session, round, program, ...args) => {
    const input = JSON.stringify(statusLineInput(session, { fiveHour: round }));
    const start = performance.now();
    spawnSync(program, args, { env: home.env, input });
    return performance.now() - start;
  };
  const usedPercent = (session) => {
    const path = home.path(`.claude/mishkan/statusline/${session}.json`);
    return existsSync(path) && JSON.parse(readFileSync(path, 'utf8')).windows[0].usedPercent;
  };
  const emit = [process.execPath, bin('mishkan-emit'), 'statusline'];
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const ownMs = timeMs('own', round, '/bin/sh', '-c', OWN);
    rounds.push([
      timeMs('bare', round, process.execPath, '-e', '0'),
      timeMs('alone', round, ...emit),
      timeMs('direct', round, ...emit, '--', OWN) - ownMs,
      timeMs('installed', round, '/bin/sh', '-c', installed) - ownMs,
    ]);
    await until(() => ['alone', 'direct', 'installed'].every((session) => usedPercent(session) === round));
  }

  const [bareMs, aloneMs, directMs, installedMs] = [0, 1, 2, 3].map((column) =>
    median(rounds.map((round) => round[column])),
  );
  report('node -e 0, median', bareMs, 'ms');
  report("added to the user's line as installed, against node -e 0", installedMs / bareMs, '×');
  report('mishkan-emit statusline alone, against node -e 0', aloneMs / bareMs, '×');
  report('added by statusline -- COMMAND, against node -e 0', directMs / bareMs, '×');
}
