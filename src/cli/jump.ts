import { plainText } from '../formats/text.ts';
import { compareText } from '../state/files.ts';
import { findSession } from '../state/find-session.ts';
import { livePid } from '../state/polled/panes.ts';
import type { Session } from '../state/schema/session.ts';
import { orUnknown, system } from '../os/processes.ts';
import { attachCommand, TmuxClient } from '../terminals/tmux/index.ts';
import type { Jump } from '../ui/jump.ts';
import { fetchState } from './daemon/fetch-state.ts';
import { UserError } from './errors.ts';
import type { Settings } from './settings.ts';

/** For a session with no pane: whatever else helps to find it. */
export async function whyNoPane(session: Session): Promise<string> {
  const pid = livePid(session);
  const tty = pid && (await orUnknown(system.one(pid)))?.tty;
  const open = session.status !== 'ended';
  const known = [tty && `tty ${tty}`, open && session.pid && `pid ${session.pid}`, session.project];
  const reason = open ? 'it is in no tmux pane' : 'it has ended';
  return known.some(Boolean) ? `${reason} (${known.filter(Boolean).join(', ')})` : reason;
}

async function moveClient(client: TmuxClient | string, session: Session): ReturnType<Jump> {
  const { pane, pid } = session;
  if (!pane || pid === null) return whyNoPane(session);
  if (typeof client === 'string') return `${client}; run: ${plainText(attachCommand(pane))}`;
  if (client.socket !== pane.socket) return `it is on another server; run: ${plainText(attachCommand(pane))}`;
  return client.showPaneOf(pid);
}

export const jump: Jump = async (session) => moveClient(await TmuxClient.find(process.env), session);

/** The sessions that need the user: those that are blocked, then those whose turn failed; longest wait first. */
function waitingSessions(sessions: Record<string, Session>): [string, Session][] {
  const rank = ([id, { attention }]: [string, Session]): string =>
    `${Number(attention?.kind === 'failed')} ${attention?.since} ${id}`;
  return Object.entries(sessions)
    .filter(([, { attention }]) => attention && attention.kind !== 'done' && attention.kind !== 'died')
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

/** The `jump` command. It prints nothing when it has moved, since tmux would show that over the pane. */
export async function jumpCommand(settings: Settings, wanted: string | undefined): Promise<void> {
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
