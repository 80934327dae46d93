import { rmSync } from 'node:fs';
import { startDaemon } from '../../test/support/programs.js';
import { median, rssMb } from '../measure.js';
import { Worker } from '../workload.js';

const RECORDS = 5_000_000;
const LIVE = 20;
const TURNS_A_SESSION = 1000;
const TURNS_A_WRITE = 50;

export default async ({ scratch, report }) => {
  const home = scratch();
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
  const team = [];
  const samplesMb = [];
  let [records, sessions, inexact] = [0, 0, 0];
  while (records < RECORDS) {
    if (team.length < LIVE) team.push(new Worker(home, sessions++));
    for (const worker of team) worker.work(TURNS_A_WRITE);
    records += team.length * TURNS_A_WRITE * 2;
    await client.sync();
    if (team[0].turns < TURNS_A_SESSION) continue;
    const done = team.shift();
    if (!done.isExactIn(client.state)) inexact++;
    for (const path of [done.session.path, home.path(`.claude/sessions/${done.slot}.json`)]) rmSync(path);
    if (sessions % 5 === 0) samplesMb.push(rssMb(daemon.pid));
  }
  const tenth = (index) =>
    median(samplesMb.slice((samplesMb.length * index) / 10, (samplesMb.length * (index + 1)) / 10));
  report(`${records} records in ${sessions} sessions: totals that were not exact`, inexact, '', {
    atMost: 0,
  });
  for (const index of [0, 2, 5, 9]) report(`daemon RSS in tenth ${index + 1} of the run`, tenth(index), 'MB');
  report('the last tenth over the third', tenth(9) / tenth(2), '×', { atMost: 1.1 });
};
