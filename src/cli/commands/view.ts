import { Option } from 'commander';
import { UserError } from '../errors.ts';
import { hostOption } from '../host-option.ts';
import { onOption } from '../notify/on-option.ts';
import type { Command } from '../program.ts';

/** Every command loads this file, for the program's own flags. */
export function register(program: Command): void {
  program
    .option('--demo', 'watch a scripted team of agents in a temporary folder; your own files are not read')
    .option('--notify', 'ring and send a desktop notification when a session comes to need you')
    .addOption(onOption('what --notify tells of (default: waiting,failed)'))
    .option('--no-autostart', 'start no daemon: the viewer and tail wait for one, and summary fails')
    .addOption(
      hostOption(
        'also watch this ssh destination or host of config.json; repeatable. usage and sessions report on it instead',
      ).conflicts('demo'),
    )
    .addOption(
      new Option('--theme <name>', "the viewer's colours").choices(['dark', 'light']).env('MISHKAN_THEME'),
    )
    .helpCommand(true)
    .hook('preSubcommand', (_, command) => {
      if (program.opts().on && !['notify', 'dashboard'].includes(command.name()))
        throw new UserError(`--on chooses notifications, and does not go with "${command.name()}"`, 2);
      if (program.opts().demo)
        throw new UserError(`--demo opens the main view, and does not go with "${command.name()}"`, 2);
    });
  // With an action of its own, the program would take a mistyped command for an argument and suggest nothing.
  if (program.parseOptions(process.argv.slice(2)).operands.length > 0) return;
  program.action(async () => (await import('../open-viewer.ts')).openViewer(program));
}
