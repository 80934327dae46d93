import { Connection } from '../../protocol/connection.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { hostsDown } from '../../ui/host-text.ts';
import type { Settings } from '../settings.ts';
import { connectToOwnBuild, matchesSettings, startEmbeddedDaemon } from './connect.ts';
import { askForHosts } from './hosts.ts';

interface FetchOptions {
  /** Accept a daemon that looks back further, or less far, unless `--since` is given. */
  anySince?: boolean;
  /** An agent-tty home that the daemon may not list by itself. */
  terminalHome?: string;
  /** With the events of old sessions. */
  whole?: boolean;
  /** Try the hosts that are down at once, as the user may just have mended them. */
  retriesHosts?: boolean;
}

export async function caughtUpState(
  connection: Connection,
  { terminalHome, whole, retriesHosts }: FetchOptions = {},
): Promise<HarnessState> {
  if (terminalHome) await connection.request({ op: 'terminal_homes', homes: [terminalHome] });
  for (;;) {
    await connection.request({ op: 'sync' });
    const state = await connection.subscribe({ brief: !whole });
    // It is still catching up only if the aggregator was restarted between the two requests.
    if (!state || state.catching_up) continue;
    const down = retriesHosts ? hostsDown(state.hosts) : [];
    if (down.length === 0) return state;
    for (const { name } of down) await connection.request({ op: 'host', name });
    retriesHosts = false;
  }
}

/** Lends a connection, subscribed to nothing: to the running daemon if it matches, else to an embedded one. */
export async function withDaemon<T>(
  settings: Settings,
  anySince: boolean,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const running = await connectToOwnBuild(settings);
  if (running && matchesSettings(running.about, settings, anySince))
    return askForHosts(running.connection, settings)
      .then(() => use(running.connection))
      .finally(() => running.connection.close());
  running?.connection.close();
  return withEmbeddedDaemon(settings, use);
}

export async function withEmbeddedDaemon<T>(
  settings: Settings,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const daemon = await startEmbeddedDaemon(settings);
  const connection = new Connection(daemon.connect());
  connection.send({ op: 'subscribe', state: false });
  // A daemon for one session of this machine links to nothing.
  const linked = settings.config.onlySession ? Promise.resolve() : askForHosts(connection, settings);
  return linked.then(() => use(connection)).finally(() => daemon.stop());
}

/** The state once all that is on disk has been read. */
export const fetchState = (settings: Settings, options: FetchOptions = {}): Promise<HarnessState> =>
  withDaemon(settings, options.anySince ?? false, (connection) => caughtUpState(connection, options));
