import { BUILD } from '../../protocol/build.ts';
import type { Connection } from '../../protocol/connection.ts';
import { makePrivateFolder } from '../../protocol/spare-socket.ts';
import type { Summary } from '../../model/schema/summary.ts';
import { connectToDaemon, connectToOwnBuild, sideSockets, suitsSummary } from '../daemon/connect.ts';
import { spawnDaemon } from '../daemon/dialer.ts';
import { withDaemon, withEmbeddedDaemon } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import type { Command } from '../program.ts';
import type { Settings } from '../settings.ts';
import { summaryCommand } from '../summary/quick.ts';
import { type SummaryOptions, summaryText } from '../summary/text.ts';

/** The daemon has to stay between a status bar's calls, and should exit soon after the last one. */
const IDLE_TIMEOUT = '10m';

/** A status bar comes back every few seconds, so it must not take the daemon away from another build's viewers. */
async function servesOtherBuild(socket: string): Promise<boolean> {
  const running = await connectToDaemon(socket);
  if (!running) return false;
  const { about, connection } = running;
  const status = about.build !== BUILD && about.on_demand ? await connection.request({ op: 'status' }) : null;
  connection.close();
  return Boolean(status?.viewers);
}

/** Makes sure of a daemon on the socket. False if the one there does not suit. */
async function ensureDaemon(settings: Settings, more: string[] = []): Promise<boolean> {
  if (await servesOtherBuild(settings.socket)) return false;
  const running = await connectToOwnBuild(settings);
  running?.connection.close();
  if (running) return suitsSummary(running.about, settings);
  if (settings.flags.autostart === false) throw new UserError(`no daemon is running on ${settings.socket}`);
  await spawnDaemon(settings, ['--idle-timeout', IDLE_TIMEOUT, ...more]);
  return true;
}

/** Settings whose socket has a daemon that suits, if one can be had. Without one, every call would read all history. */
async function withSuitableDaemon(settings: Settings): Promise<Settings | null> {
  if (await ensureDaemon(settings)) return settings;
  const socket = settings.flags.autostart !== false && sideSockets(settings).find(makePrivateFolder);
  if (!socket) return null;
  const beside = { ...settings, socket, flags: { ...settings.flags, socket } };
  return (await ensureDaemon(beside, ['--marks-beside', settings.socket])) ? beside : null;
}

async function printSummary(settings: Settings, options: SummaryOptions): Promise<void> {
  const shared = await withSuitableDaemon(settings);
  const ask = async (connection: Connection): Promise<Summary> => {
    await connection.request({ op: 'sync' });
    return connection.request({ op: 'summary' });
  };
  const summary = await (shared ? withDaemon(shared, true, ask) : withEmbeddedDaemon(settings, ask));
  console.log('%s', summaryText(summary, options));
}

export function register(program: Command): void {
  summaryCommand(program).run(printSummary);
}
