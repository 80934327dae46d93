import { plainText } from '../formats/text.ts';
import { orUnknown, system } from '../os/processes.ts';
import { livePid } from '../model/counts.ts';
import type { Session } from '../model/schema/session.ts';
import { attachCommand, TmuxClient } from '../terminals/tmux/index.ts';
import type { Jump } from '../ui/jump.ts';

/** For a session with no pane: whatever else helps to find it. */
export async function whyNoPane(session: Session): Promise<string> {
  if (session.attach) return `it runs in the background; run: ${plainText(session.attach)}`;
  const pid = livePid(session);
  const tty = pid && (await orUnknown(system.one(pid)))?.tty;
  const open = session.status !== 'ended';
  const known = [tty && `tty ${tty}`, open && session.pid && `pid ${session.pid}`, session.project];
  const reason = open ? 'it is in no tmux pane' : 'it has ended';
  return known.some(Boolean) ? `${reason} (${known.filter(Boolean).join(', ')})` : reason;
}

export async function moveClient(client: TmuxClient | string, session: Session): ReturnType<Jump> {
  const { pane, pid } = session;
  if (!pane || pid === null) return whyNoPane(session);
  if (typeof client === 'string') return `${client}; run: ${plainText(attachCommand(pane))}`;
  if (client.socket !== pane.socket) return `it is on another server; run: ${plainText(attachCommand(pane))}`;
  return client.showPaneOf(pid);
}

export const jump: Jump = async (session) => moveClient(await TmuxClient.find(process.env), session);
