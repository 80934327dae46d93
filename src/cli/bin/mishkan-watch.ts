#!/usr/bin/env node
import { DAEMON_COMMANDS, WATCH_COMMANDS } from '../commands/all.ts';
import { register } from '../commands/view.ts';
import { runProgram } from '../program.ts';

await runProgram({
  name: 'mishkan-watch',
  description: 'Watch your coding agents live: who is doing what, who waits on you, and what it costs.',
  sampleCalls: ['mishkan-watch', 'mishkan-watch --demo', 'mishkan-watch --since 7d --theme light'],
  commands: WATCH_COMMANDS,
  registerDefault: register,
  sibling: { name: 'mishkan-watchd', commands: DAEMON_COMMANDS },
});
