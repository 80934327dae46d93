import { plainText } from '../../formats/text.ts';
import { byNeed, isInNeed } from '../../model/counts.ts';
import { compareText } from '../../model/files.ts';
import { findSession } from '../../model/find-session.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { Session } from '../../model/schema/session.ts';
import { markOf } from '../../model/seen.ts';
import type { Connection } from '../../protocol/connection.ts';
import { TmuxClient } from '../../terminals/tmux/index.ts';
import { caughtUpState, withDaemon } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import { moveClient, loginPanes } from '../move-client.ts';
import type { Command } from '../program.ts';

/** The open sessions that are blocked or unread, most urgent first. */
const sessionsInNeed = (sessions: Record<string, Session>): [string, Session][] =>
  Object.entries(sessions)
    .filter(([, session]) => isInNeed(session) && session.status !== 'ended')
    .sort(([idA, a], [idB, b]) => byNeed(a, b) || compareText(idA, idB));

/** The first that the client can be moved to, starting after the one that it shows. Failing that, the first. */
async function nextOf(
  { sessions, hosts }: HarnessState,
  client: TmuxClient | string,
): Promise<[string, Session] | undefined> {
  const inNeed = sessionsInNeed(sessions);
  if (typeof client === 'string') return inNeed[0];
  const loginPaneIds = new Map<string, string>();
  for (const [name, host] of Object.entries(hosts)) {
    if (!inNeed.some(([, session]) => session.host === name)) continue;
    const [login, another] = await loginPanes(client, host);
    if (login && !another) loginPaneIds.set(name, login.pane.id);
  }
  const paneIdOf = ([, { host, pane }]: [string, Session]): string | undefined =>
    host !== null ? loginPaneIds.get(host) : pane?.socket === client.socket ? pane.id : undefined;
  const isShown = (entry: [string, Session]): boolean => paneIdOf(entry) === client.paneId;
  const start = inNeed.findIndex(isShown) + 1;
  const others = [...inNeed.slice(start), ...inNeed.slice(0, start)].filter((entry) => !isShown(entry));
  return others.find(paneIdOf) ?? others[0] ?? inNeed[0];
}

/** It prints nothing when it has moved, since tmux would show that over the pane. */
async function jumpCommand(connection: Connection, wanted: string | undefined): Promise<void> {
  const state = await caughtUpState(connection);
  const client = await TmuxClient.find(process.env);
  const found =
    wanted === undefined
      ? ((await nextOf(state, client)) ?? 'no session needs you')
      : findSession(state.sessions, plainText(wanted));
  if (typeof found === 'string') throw new UserError(found);
  const [id, session] = found;
  const outcome = await moveClient(client, session, state.hosts);
  if (typeof outcome !== 'string' && session.attention && !session.stale)
    await connection.request({ op: 'seen', ...markOf(id, session.attention) });
  const reason = typeof outcome === 'string' ? outcome : !outcome.moved && 'you are already there';
  if (reason) throw new UserError(`${session.title ?? id}: ${reason}`);
}

export function register(program: Command): void {
  program
    .command('jump')
    .description("switch your tmux client to a session's pane")
    .argument(
      '[id]',
      'an id, a unique prefix or a title (default: the next session that is blocked, asks or is unread)',
    )
    .examples('mishkan-watch jump', 'mishkan-watch jump 3f2a')
    .run((settings, id: string | undefined) =>
      withDaemon(settings, true, (connection) => jumpCommand(connection, id)),
    );
}
