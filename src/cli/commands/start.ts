import { type Command, Option } from 'commander';
import { examples, settingsFor } from '../program.ts';

export function register(program: Command): void {
  program
    .command('start')
    .description('run the daemon in the foreground; it takes over from one that a viewer started')
    .addOption(new Option('--on-demand', 'exit after the last viewer').hideHelp())
    .addHelpText('after', examples('mishkan-watchd start --since 7d'))
    .action(async ({ onDemand = false }: { onDemand?: boolean }, command: Command) => {
      const { serve } = await import('../daemon/serve.ts');
      await serve(settingsFor(command), onDemand);
    });
}
