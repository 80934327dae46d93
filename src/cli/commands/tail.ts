import type { Command } from 'commander';
import { examples, settingsFor } from '../program.ts';

export function register(program: Command): void {
  program
    .command('tail')
    .description('print events as they happen, a line each')
    .option('--json', 'print each event as one line of JSON')
    .option('--project <path>', "only this project's events")
    .option('--session <id>', "only this session's events")
    .addHelpText(
      'after',
      examples('mishkan-watch tail --project .', `mishkan-watch tail --json | jq 'select(.type == "error")'`),
    )
    .action(async (options: object, command: Command) => {
      const { tail } = await import('../tail.ts');
      await tail(settingsFor(command), options);
    });
}
