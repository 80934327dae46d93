// A status bar calls `summary` every few seconds, so the usual case is answered before the rest of the program loads.
// This way it takes 1.8 times the CPU of `node -e 0`. The whole program takes 3.4 times, and the budget is 2.
import { writeSync } from 'node:fs';
import { Option } from 'commander';
import { Connection, dial } from '../../protocol/connection.ts';
import { suitsSummary } from '../daemon/connect.ts';
import { type Command, programOf, settingsFor } from '../program.ts';
import { FORMATS, summaryText } from './text.ts';

const ANSWER_MS = 1000;

export const summaryCommand = (program: Command): Command =>
  program
    .command('summary')
    .description('print one line for a status bar: who waits, what is unread, who is busy, and the cost')
    .option('--json', 'print JSON')
    .addOption(
      new Option('--format <name>', "tmux adds colours in tmux's own way").choices(FORMATS).conflicts('json'),
    )
    .examples('mishkan-watch summary', `tmux set -g status-right '#(mishkan-watch summary --format tmux)'`);

async function ask(): Promise<string | null> {
  // Help and mistakes end in a throw, and are left to the whole program.
  const silent = { writeOut() {}, writeErr() {} };
  const program = programOf('mishkan-watch').option('--no-autostart').configureOutput(silent);
  const command = summaryCommand(program);
  program.parse();
  const settings = settingsFor(command);
  const stream = await dial(settings.socket);
  if (!stream) return null;
  const connection = new Connection(stream);
  // Closing rejects the requests.
  setTimeout(() => connection.close(), ANSWER_MS).unref();
  connection.send({ op: 'subscribe', state: false });
  // A daemon that does not suit is asked nothing more, which would keep it alive.
  const about = await connection.request({ op: 'about' });
  const summary = suitsSummary(about, settings) ? await connection.request({ op: 'summary' }) : null;
  if (summary?.catching_up === false) return summaryText(summary, command.opts());
  connection.close();
  return null;
}

/** Prints the summary of a running daemon. False for anything else, which the whole program then does or explains. */
export async function quickSummary(): Promise<boolean> {
  try {
    const text = await ask();
    return text !== null && writeSync(1, `${text}\n`) > 0;
  } catch {
    return false;
  }
}
