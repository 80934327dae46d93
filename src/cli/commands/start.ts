import { InvalidArgumentError, Option } from 'commander';
import { spanMs } from '../../model/since.ts';
import { serve, type ServeOptions } from '../daemon/serve.ts';
import { hostOption } from '../host-option.ts';
import type { Command } from '../program.ts';

/** A timer cannot wait for much longer. */
const MAX_IDLE_MS = spanMs('24d');

function idleMs(value: string): number {
  const ms = spanMs(/\d$/.test(value) ? `${value}s` : value);
  if (ms > 0 && ms <= MAX_IDLE_MS) return ms;
  throw new InvalidArgumentError('Give a span such as 90s, 10m or 2h, of at most 24d.');
}

export function register(program: Command): void {
  program
    .command('start')
    .description('run the daemon in the foreground; it takes over from one that a viewer started')
    .option(
      '--idle-timeout <span>',
      'exit after this long with no client, such as 10m (default: never)',
      idleMs,
    )
    .addOption(hostOption('also watch this ssh destination; repeatable'))
    .addOption(new Option('--on-demand', 'exit after the last viewer').hideHelp())
    .addOption(new Option('--for-relay', 'a relay has started it').hideHelp())
    .addOption(new Option('--marks-beside <socket>', "share that socket's marks of what is read").hideHelp())
    .examples('mishkan-watchd start --since 7d')
    .run((settings, options: ServeOptions) =>
      serve({ ...settings, config: { ...settings.config, hosts: settings.flags.host } }, options),
    );
}
