import type { Command } from 'commander';
import { plainText } from '../../formats/text.ts';
import { compareText } from '../../model/files.ts';
import { findSession } from '../../model/find-session.ts';
import type { Session } from '../../model/schema/session.ts';
import { TmuxClient } from '../../terminals/tmux/index.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import { moveClient } from '../move-client.ts';
import { examples, settingsFor } from '../program.ts';
import type { Settings } from '../settings.ts';

/** The sessions that need the user: those that are blocked, then those whose turn failed; longest wait first. */
function waitingSessions(sessions: Record<string, Session>): [string, Session][] {
  const rank = ([id, { attention }]: [string, Session]): string =>
    `${Number(attention?.kind === 'failed')} ${attention?.since} ${id}`;
  return Object.entries(sessions)
    .filter(([, { attention, status }]) => attention && attention.kind !== 'done' && status !== 'ended')
    .sort((a, b) => compareText(rank(a), rank(b)));
}

/** The first that the client can be moved to, starting after the one that it shows. Failing that, the first. */
function nextOf(waiting: [string, Session][], client: TmuxClient | string): [string, Session] | undefined {
  if (typeof client === 'string') return waiting[0];
  const isShown = ([, { pane }]: [string, Session]): boolean =>
    pane?.socket === client.socket && pane.id === client.paneId;
  const start = waiting.findIndex(isShown) + 1;
  const others = [...waiting.slice(start), ...waiting.slice(0, start)].filter((entry) => !isShown(entry));
  return others.find(([, { pane }]) => pane?.socket === client.socket) ?? others[0] ?? waiting[0];
}

/** It prints nothing when it has moved, since tmux would show that over the pane. */
async function jumpCommand(settings: Settings, wanted: string | undefined): Promise<void> {
  const { sessions } = await fetchState(settings, { anySince: true });
  const client = await TmuxClient.find(process.env);
  const found =
    wanted === undefined
      ? (nextOf(waitingSessions(sessions), client) ?? 'no session needs you')
      : findSession(sessions, plainText(wanted));
  if (typeof found === 'string') throw new UserError(found);
  const [id, session] = found;
  const outcome = await moveClient(client, session);
  const reason = typeof outcome === 'string' ? outcome : !outcome.moved && 'you are already there';
  if (reason) throw new UserError(`${session.title ?? id}: ${reason}`);
}

export function register(program: Command): void {
  program
    .command('jump')
    .description("switch your tmux client to a session's pane")
    .argument(
      '[id]',
      'a unique prefix is enough (default: the session that has waited longest, then the next)',
    )
    .addHelpText('after', examples('mishkan-watch jump', 'mishkan-watch jump 3f2a'))
    .action((id: string | undefined, _options, command: Command) => jumpCommand(settingsFor(command), id));
}
