#!/usr/bin/env node
import { commands } from '../commands/all.ts';
import { runProgram } from '../program.ts';
import { leaveDeletedFolder } from '../start-folder.ts';

leaveDeletedFolder();
await runProgram(
  'mishkan-watch',
  'Watch your coding agents live: who is doing what, who waits on you, and what it costs.',
  commands,
  ['mishkan-watch', 'mishkan-watch --demo', 'mishkan-watch --since 7d --theme light'],
);
