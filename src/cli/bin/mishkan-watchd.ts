#!/usr/bin/env node
import { DAEMON_COMMANDS, WATCH_COMMANDS } from '../commands/all.ts';
import { runProgram } from '../program.ts';

await runProgram({
  name: 'mishkan-watchd',
  description: 'The daemon behind mishkan-watch. A viewer starts one by itself if none runs.',
  sampleCalls: ['mishkan-watchd start --since 7d', 'mishkan-watchd status'],
  commands: DAEMON_COMMANDS,
  sibling: { name: 'mishkan-watch', commands: WATCH_COMMANDS },
});
