import { plainText } from '../formats/text.ts';
import { attachAdvice } from '../hosts/login/attach.ts';
import { loginsTo } from '../hosts/login/logins.ts';
import { orUnknown, system } from '../os/processes.ts';
import { livePid } from '../model/counts.ts';
import type { Host } from '../model/schema/host.ts';
import type { Session } from '../model/schema/session.ts';
import type { Terminal } from '../model/schema/terminal.ts';
import { attachCommand, TmuxClient } from '../terminals/tmux/index.ts';
import type { Jump } from '../ui/jump.ts';

/** For a session with no pane: whatever else helps to find it. */
export async function whyNoPane(session: Session): Promise<string> {
  if (session.attach) return `it runs in the background; run: ${plainText(session.attach)}`;
  const pid = livePid(session);
  const tty = pid && (await orUnknown(system.one(pid)))?.tty;
  const open = session.status !== 'ended';
  const known = [tty && `tty ${tty}`, open && session.pid && `pid ${session.pid}`, session.project];
  const reason = open ? `it is in no tmux pane${session.host ? ` on ${session.host}` : ''}` : 'it has ended';
  return known.some(Boolean) ? `${reason} (${known.filter(Boolean).join(', ')})` : reason;
}

/** The client's panes that are logged in to a host, each with the process that is. */
export async function loginPanes(client: TmuxClient, host: Host): Promise<{ pid: number; pane: Terminal }[]> {
  const logins = await loginsTo(host, await client.processesInPanes());
  return [...new Map(logins.map((login) => [login.pane.id, login])).values()];
}

/** What that pane shows is left as it is, since nothing on a host is changed from here. */
async function moveToHost(
  client: TmuxClient | string,
  session: Session,
  name: string,
  host: Host,
): ReturnType<Jump> {
  if (session.status === 'ended' || session.attach) return whyNoPane(session);
  let reason = `it is on ${name}`;
  if (typeof client !== 'string') {
    const logins = await loginPanes(client, host);
    const [login, another] = logins;
    if (login && !another) return client.showPaneOf(login.pid);
    reason = login
      ? `${logins.length} panes are logged in to ${name} (${logins.map(({ pane }) => pane.name).join(', ')})`
      : `found no pane that is logged in to ${name}`;
  }
  return `${reason}; ${(session.pane && attachAdvice(name, host, session.pane)) ?? (await whyNoPane(session))}`;
}

export async function moveClient(
  client: TmuxClient | string,
  session: Session,
  hosts: Record<string, Host>,
): ReturnType<Jump> {
  const { pane, pid, host: name } = session;
  if (name !== null) {
    const host = hosts[name];
    return host ? moveToHost(client, session, name, host) : `it is on ${name}`;
  }
  if (!pane || pid === null) return whyNoPane(session);
  if (typeof client === 'string') return `${client}; run: ${plainText(attachCommand(pane))}`;
  if (client.socket !== pane.socket) return `it is on another server; run: ${plainText(attachCommand(pane))}`;
  return client.showPaneOf(pid);
}

export const jump: Jump = async (session, hosts) =>
  moveClient(await TmuxClient.find(process.env), session, hosts);
