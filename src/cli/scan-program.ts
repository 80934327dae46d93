// `mishkan-watch usage` and `sessions` without the other commands, since starting is a quarter of a short scan.
import { scanThreads } from '../history/threads.ts';
import { leaveDeletedFolder } from './start-folder.ts';

async function run(): Promise<void> {
  leaveDeletedFolder();
  scanThreads();
  const [usage, sessions, { runWatch }] = await Promise.all([
    import('./commands/usage.ts'),
    import('./commands/sessions.ts'),
    import('./watch-program.ts'),
  ]);
  await runWatch([usage.register, sessions.register]);
}

void run();
