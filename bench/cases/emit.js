import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { bin } from '../../test/support/programs.js';
import { fixture } from '../../test/support/scratch.js';
import { median } from '../measure.js';

const ROUNDS = 60;

export default async function ({ scratch, report }) {
  const home = scratch();
  const input = readFileSync(fixture('hook-payloads.jsonl'), 'utf8')
    .split('\n')
    .find((line) => line.includes('"PostToolUse","tool_name":"Edit"'));
  const timeMs = (args) => {
    const start = performance.now();
    spawnSync(process.execPath, args, { env: home.env, input });
    return performance.now() - start;
  };
  const rounds = Array.from({ length: ROUNDS }, () => [
    timeMs(['-e', '0']),
    timeMs([bin('mishkan-emit'), 'hook']),
  ]);

  const log = home.path(`.claude/mishkan/logs/${JSON.parse(input).session_id}.jsonl`);
  const lines = readFileSync(log, 'utf8').trim().split('\n').length;
  if (lines !== 2 * ROUNDS) throw new Error(`${ROUNDS} edits left ${lines} lines`);
  const [bareMs, hookMs] = [0, 1].map((column) => median(rounds.map((round) => round[column])));
  report('node -e 0, median', bareMs, 'ms');
  report('mishkan-emit hook on an Edit, median', hookMs, 'ms');
  report('the hook against node -e 0', hookMs / bareMs, '×', { atMost: 1.4 });
}
