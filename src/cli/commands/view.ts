import type { Command } from 'commander';
import { Replica } from '../../protocol/replica.ts';
import { openLine } from '../attach.ts';
import { UserError } from '../errors.ts';
import { examples, settingsFor } from '../program.ts';

/** Register it last: it has to know every other command and option. */
export function register(program: Command): void {
  program.addHelpText('after', examples('mishkan-watch', 'mishkan-watch --since 7d')).helpCommand(true);
  // With an action of its own, the program would take a mistyped command for an argument and suggest nothing.
  if (program.parseOptions(process.argv.slice(2)).operands.length > 0) return;
  program.action(async () => {
    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      throw new UserError(
        'the viewer requires an interactive terminal; for a pipe, use "snapshot" or "tail"',
      );
    }
    const line = await openLine(settingsFor(program));
    const replica = new Replica(line.dial);
    replica.close();
    await line.close();
  });
}
