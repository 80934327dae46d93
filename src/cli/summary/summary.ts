import { explainOlderDaemon } from '../../protocol/older-daemon.ts';
import type { Connection } from '../../protocol/connection.ts';
import { makePrivateFolder } from '../../protocol/spare-socket.ts';
import type { Summary } from '../../state/schema/summary.ts';
import { connectToDaemon, requireDaemon, sideSockets, suitsSummary } from '../daemon/connect.ts';
import { spawnDaemon } from '../daemon/dialer.ts';
import { withDaemon, withEmbeddedDaemon } from '../daemon/fetch-state.ts';
import type { Settings } from '../settings.ts';
import { type SummaryOptions, summaryText } from './text.ts';

/** Far longer than a status bar's interval, and short enough not to outlast the tmux server by much. */
const LINGER = '10m';

/** Makes sure of a daemon on the socket. False if the one there does not suit. */
async function provide(settings: Settings): Promise<boolean> {
  const connect = settings.flags.autostart === false ? requireDaemon : connectToDaemon;
  const running = await connect(settings.socket);
  running?.connection.close();
  if (running) return suitsSummary(running.about, settings);
  await spawnDaemon(settings, ['--idle-timeout', LINGER]);
  return true;
}

/** Settings whose socket has a daemon that suits, if one can be had. Without one, every call would read all history. */
async function served(settings: Settings): Promise<Settings | null> {
  if (await provide(settings)) return settings;
  const socket = settings.flags.autostart !== false && sideSockets(settings).find(makePrivateFolder);
  if (!socket) return null;
  const beside = { ...settings, socket, flags: { ...settings.flags, socket } };
  return (await provide(beside)) ? beside : null;
}

export async function printSummary(settings: Settings, options: SummaryOptions): Promise<void> {
  const shared = await served(settings);
  const ask = async (connection: Connection): Promise<Summary> => {
    await connection.request({ op: 'sync' });
    return connection.request({ op: 'summary' }).catch(explainOlderDaemon);
  };
  const summary = await (shared ? withDaemon(shared, true, ask) : withEmbeddedDaemon(settings, ask));
  console.log('%s', summaryText(summary, options));
}
