import { writeToOuterTerminal } from '../../terminals/tmux/index.ts';
import { type Message, notificationSequence } from '../../ui/notify/text.ts';

const BELL = '\x07';

/** Rings and notifies: in our own terminal if it is no tmux pane, or else in that of a client of these tmux servers. */
export async function showInTerminal(message: Message, servers: string[]): Promise<void> {
  const { TMUX, TERM = '' } = process.env;
  const { isTTY } = process.stdout;
  if (isTTY && !TMUX) return void process.stdout.write(BELL + notificationSequence(TERM, message));
  // A bell from a pane also marks its window.
  if (isTTY) process.stdout.write(BELL);
  await writeToOuterTerminal(servers, (term) => (isTTY ? '' : BELL) + notificationSequence(term, message));
}
