import { type Command, InvalidArgumentError, Option } from 'commander';
import { endMs } from '../../state/since.ts';
import { GROUPINGS } from '../../history/usage-report.ts';
import type { UsageOptions } from '../history/usage.ts';
import { examples, settingsFor } from '../program.ts';
import { providerOption } from './sessions.ts';

function until(value: string): string {
  if (!Number.isNaN(endMs(value, Date.now()))) return value;
  throw new InvalidArgumentError('Give a date such as 2026-12-01, today, yesterday, or a span such as 7d.');
}

export function register(program: Command): void {
  program
    .command('usage')
    .description('report tokens and cost over all history; needs no daemon')
    .addOption(new Option('--by <what>', 'what a row stands for').choices(GROUPINGS).default('day'))
    .option('--until <when>', 'the last day to count, or a time; written as for --since', until)
    .addOption(providerOption())
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'mishkan-watch usage --by session --since today',
        'mishkan-watch usage --by repository --since 2026-11-01 --until 2026-11-30 --json',
      ),
    )
    .action(async (options: UsageOptions, command: Command) => {
      const { usage } = await import('../history/usage.ts');
      await usage(settingsFor(command), options);
    });
}
