import type { Command } from 'commander';
import { plainText } from '../../formats/text.ts';
import type { Connection } from '../../protocol/connection.ts';
import { isTranscript } from '../../model/files.ts';
import { ambiguity, findSession } from '../../model/find-session.ts';
import type { SessionDetail } from '../../model/schema/detail.ts';
import type { Session } from '../../model/schema/session.ts';
import { ShowReport } from '../../model/schema/show-report.ts';
import { within } from '../../supervisor/deadline.ts';
import { FolderLister } from '../../tail/folder-lister.ts';
import { sessionPage } from '../../ui/detail/page.ts';
import { mainOf } from '../../ui/model/agents.ts';
import { caughtUpState, withDaemon, withEmbeddedDaemon } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import { examples, printJson, settingsFor } from '../program.ts';
import type { Settings } from '../settings.ts';
import { lineText } from '../../ui/paint/line.ts';

const DAEMON_WAIT_MS = 1000;

type Shown = { id: string; session: Session; detail: SessionDetail; label: string | null };

async function explain(connection: Connection, id: string, session: Session): Promise<Shown> {
  const detail = await connection.request({ op: 'detail', session: id });
  // The rest is worth showing without it.
  const label =
    session.title === null ? await connection.request({ op: 'label', session: id }).catch(() => null) : null;
  return { id, session, detail, label: label?.text ?? null };
}

/** The session in a daemon's state, or why there is none. */
async function ask(connection: Connection, wanted: string): Promise<Shown | string> {
  const { sessions } = await caughtUpState(connection);
  const found = findSession(sessions, wanted);
  if (typeof found !== 'string') return explain(connection, ...found);
  const isAmbiguous = wanted !== '' && Object.keys(sessions).some((id) => id.startsWith(wanted));
  if (isAmbiguous) throw new UserError(found);
  return found;
}

/** The ids on disk that `wanted` may stand for. */
async function idsOnDisk({ config }: Settings, wanted: string): Promise<string[]> {
  const { findersOf } = await import('../../actors/providers.ts');
  const listed = (await findersOf(config, new FolderLister())).flatMap((finder) => [...finder.list()]);
  const ids = new Set(listed.filter(({ files }) => files.some(isTranscript)).map(({ session }) => session));
  return ids.has(wanted) ? [wanted] : [...ids].filter((id) => wanted !== '' && id.startsWith(wanted)).sort();
}

/** Reads one session, by a daemon inside this process. */
function readAlone(settings: Settings, id: string): Promise<Shown | string> {
  const config = { ...settings.config, since: 'all', onlySession: id };
  return withEmbeddedDaemon({ ...settings, config }, (connection) => ask(connection, id));
}

/** The daemon may be waiting for a database, which a session that is in plain files need not do. */
async function askOrReadFiles(
  settings: Settings,
  connection: Connection,
  wanted: string,
): Promise<Shown | string> {
  const asked = ask(connection, wanted);
  const answer = await within(DAEMON_WAIT_MS, () => asked);
  if (typeof answer === 'object') return answer;
  const inFiles = { ...settings, config: { ...settings.config, skipsDatabases: true } };
  const [id, another] = await idsOnDisk(inFiles, wanted);
  return id !== undefined && another === undefined ? readAlone(inFiles, id) : asked;
}

/** A session of the daemon's period goes first. An older one is read alone. */
async function find(settings: Settings, wanted: string): Promise<Shown> {
  const recent = await withDaemon(settings, true, (connection) =>
    askOrReadFiles(settings, connection, wanted),
  );
  if (typeof recent !== 'string') return recent;
  const ids = await idsOnDisk(settings, wanted);
  const [id] = ids;
  if (id === undefined) throw new UserError(recent);
  if (ids.length > 1) throw new UserError(ambiguity(wanted, ids.map(plainText)));
  const old = await readAlone(settings, id);
  if (typeof old === 'string') throw new UserError(old);
  return old;
}

async function show(settings: Settings, wanted: string, json: boolean): Promise<void> {
  const { id, session, detail, label } = await find(settings, plainText(wanted));
  if (json)
    return printJson(
      ShowReport.parse({ ...session, ...detail, label, resume: detail.resume ?? session.resume }),
    );
  // In a pipe nothing is wrapped, so that a command can be searched for and copied.
  const width = process.stdout.isTTY ? process.stdout.columns || 80 : Infinity;
  const lines = sessionPage(
    mainOf({ id, session }),
    { detail, problem: null },
    { width, nowMs: Date.now(), printed: true, label },
  );
  console.log('%s', lines.map((spans) => lineText(spans).trimEnd()).join('\n'));
}

export function register(program: Command): void {
  program
    .command('show')
    .description('explain one session: what it asks or runs, its last reply, its tasks and its changes')
    .argument('<id>', 'the id of a session; a unique prefix is enough')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('mishkan-watch show 3f2a', 'mishkan-watch show 3f2a --json | jq -r .last_reply.text'),
    )
    .action((id: string, { json = false }: { json?: boolean }, command: Command) =>
      show(settingsFor(command), id, json),
    );
}
