import { type Command, Option } from 'commander';
import { examples, settingsFor } from '../program.ts';

interface Options {
  manager: 'systemd' | 'launchd';
  dryRun?: boolean;
}

export function register(program: Command): void {
  program
    .command('install-service')
    .description('write a systemd user unit or a launchd agent for the daemon; it starts nothing')
    .addOption(
      new Option('--manager <name>', 'the service manager')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--dry-run', 'print the file, and write nothing')
    .addHelpText('after', examples('mishkan-watchd install-service --since 7d'))
    .action(async ({ manager, dryRun = false }: Options, command: Command) => {
      const { installService } = await import('../service/install.ts');
      installService(settingsFor(command), manager, dryRun);
    });
}
