import { plainText } from '../../formats/text.ts';
import { splitKey } from '../../model/far.ts';
import { isTranscript } from '../../model/files.ts';
import { ambiguity, findSession, sessionsNamed } from '../../model/find-session.ts';
import type { Session } from '../../model/schema/session.ts';
import type { Connection } from '../../protocol/connection.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { FolderLister } from '../../tail/folder-lister.ts';
import { periodOf } from '../../ui/format.ts';
import { downText } from '../../ui/host-text.ts';
import { UserError } from '../errors.ts';
import type { Settings } from '../settings.ts';
import { caughtUpState, withDaemon, withEmbeddedDaemon } from './fetch-state.ts';
import { downLines } from './hosts.ts';

const DAEMON_WAIT_MS = 1000;

/** What a command asks of a daemon that holds the session. */
type Question<T extends object> = (connection: Connection, id: string, session: Session) => Promise<T>;

/** The same of an ID@HOST that is too old for that host's daemon to hold. */
type FarQuestion<T extends object> = (connection: Connection, id: string) => Promise<T>;

/** The session in a daemon's state, or why there is none. */
async function ask<T extends object>(
  connection: Connection,
  wanted: string,
  question: Question<T>,
  state = caughtUpState(connection),
  ofUnheld?: FarQuestion<T>,
): Promise<T | string> {
  const { sessions, hosts } = await state;
  const found = findSession(sessions, wanted);
  if (typeof found !== 'string') return question(connection, ...found);
  if (sessionsNamed(sessions, wanted).length > 1) throw new UserError(found);
  const name = splitKey(wanted)?.host ?? '';
  const host = Object.hasOwn(hosts, name) && hosts[name];
  if (!host) return [found, ...downLines(hosts)].join('\n');
  if (host.state !== 'up') throw new UserError(`${name}: ${downText(host)}`);
  if (ofUnheld) return ofUnheld(connection, wanted);
  throw new UserError(
    `${found}\n${name} holds only recent sessions (${periodOf(host.period ?? '?')}). "log" reads older ones by their whole id.`,
  );
}

/** The ids on disk that `wanted` may stand for. */
async function idsOnDisk({ config }: Settings, wanted: string): Promise<string[]> {
  const { findersOf } = await import('../../actors/providers.ts');
  const listed = (await findersOf(config, new FolderLister())).flatMap((finder) => [...finder.list()]);
  const ids = new Set(listed.filter(({ files }) => files.some(isTranscript)).map(({ session }) => session));
  return ids.has(wanted) ? [wanted] : [...ids].filter((id) => wanted !== '' && id.startsWith(wanted)).sort();
}

/** The sessions of any age with this title. That takes a scan of all history, which a mistyped id is spared. */
async function idsOfTitle({ config }: Settings, wanted: string): Promise<string[]> {
  if (/^[\da-f-]*$/.test(wanted)) return [];
  const { heldSessions, outlineAll } = await import('../../history/held-sessions.ts');
  const { progressMeter } = await import('../history/common.ts');
  const history = await outlineAll(await heldSessions(config, 'all', {}), progressMeter());
  return sessionsNamed(Object.fromEntries(history.sessions()), wanted).map(([id]) => id);
}

/** Reads one session, by a daemon inside this process. */
function readAlone<T extends object>(
  settings: Settings,
  id: string,
  question: Question<T>,
): Promise<T | string> {
  const config = { ...settings.config, since: 'all', onlySession: id };
  return withEmbeddedDaemon({ ...settings, config }, (connection) => ask(connection, id, question));
}

/** The daemon may be waiting for a database, which a session that is in plain files need not do. */
async function askOrReadFiles<T extends object>(
  settings: Settings,
  connection: Connection,
  wanted: string,
  question: Question<T>,
  ofUnheld?: FarQuestion<T>,
): Promise<T | string> {
  const state = caughtUpState(connection);
  // Only one of the two is asked, as a question may print while it goes.
  const askDaemon = (): Promise<T | string> => ask(connection, wanted, question, state, ofUnheld);
  if ((await within(DAEMON_WAIT_MS, () => state)) !== MISSED) return askDaemon();
  const inFiles = { ...settings, config: { ...settings.config, skipsDatabases: true } };
  const [id, another] = await idsOnDisk(inFiles, wanted);
  return id !== undefined && another === undefined ? readAlone(inFiles, id, question) : askDaemon();
}

/** A session of the daemon's period goes first. An older one is read alone. */
export async function askAbout<T extends object>(
  settings: Settings,
  typed: string,
  question: Question<T>,
  ofUnheld?: FarQuestion<T>,
): Promise<T> {
  const wanted = plainText(typed);
  const recent = await withDaemon(settings, true, (connection) =>
    askOrReadFiles(settings, connection, wanted, question, ofUnheld),
  );
  if (typeof recent !== 'string') return recent;
  const byId = await idsOnDisk(settings, wanted);
  const ids = byId.length > 0 ? byId : await idsOfTitle(settings, wanted);
  const [id] = ids;
  if (id === undefined) throw new UserError(recent);
  if (ids.length > 1) throw new UserError(ambiguity(wanted, ids.map(plainText)));
  const old = await readAlone(settings, id, question);
  if (typeof old === 'string') throw new UserError(old);
  return old;
}
