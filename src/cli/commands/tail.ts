import { plainText } from '../../formats/text.ts';
import { findSession, sessionsNamed } from '../../model/find-session.ts';
import { whenReaderIsGone } from '../../os/reader-gone.ts';
import { Replica } from '../../protocol/replica.ts';
import type { Event } from '../../model/schema/event.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { shortenerOf } from '../../model/short-ids.ts';
import { describeEvent } from '../../ui/event-text.ts';
import { formatClock, pad, plural } from '../../ui/format.ts';
import { projectOf, nameOfProject } from '../../ui/model/projects.ts';
import { openDialer } from '../daemon/dialer.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { keepHosts } from '../daemon/hosts.ts';
import { UserError } from '../errors.ts';
import type { Command } from '../program.ts';
import type { Settings } from '../settings.ts';
import { fullPath } from '../start-folder.ts';

const CHECK_READER_MS = 200;

interface TailOptions {
  json?: boolean;
  project?: string;
  session?: string;
}

function lineOf(event: Event, sessions: HarnessState['sessions'] = {}): string {
  const id = event.session;
  const session = sessions[id ?? ''];
  const where = id === null ? '-' : nameOfProject((session && projectOf(session)) ?? event.project);
  const name = id === null ? '-' : (session?.title ?? shortenerOf([id, ...Object.keys(sessions)])(id));
  const who = event.agent ?? event.subagent_id ?? (event.session === null ? '-' : 'main');
  return [
    formatClock(event.ts),
    pad(where, 14),
    pad(name, 20),
    pad(who, 14),
    pad(event.type, 21),
    describeEvent(event),
  ].join('  ');
}

/** The id that `wanted` stands for. One that names no session is taken as the whole id of a session to come. */
async function idOf(settings: Settings, wanted: string): Promise<string> {
  const { sessions } = await fetchState(settings, { anySince: true });
  const found = findSession(sessions, wanted);
  if (typeof found !== 'string') return found[0];
  if (sessionsNamed(sessions, wanted).length > 1) throw new UserError(found);
  console.error('%s', `${found}\nWaiting for a session with exactly that id.`);
  return wanted;
}

/** Prints events until a signal or a closed pipe ends the process. */
async function tail(settings: Settings, { json, project, session }: TailOptions): Promise<void> {
  whenReaderIsGone(CHECK_READER_MS, () => process.exit(0));
  const id = session && (await idOf(settings, plainText(session)));
  const replica = keepHosts(new Replica((await openDialer(settings)).dial), settings);
  const filter = { project: project && fullPath(project), session: id, brief: true };
  replica.on('connect', (connection) => {
    connection.on('close', () => console.error('The daemon went away. Reconnecting…'));
    // The state has the sessions' titles.
    connection
      .request({ op: 'subscribe', filter, events: true, state: !json })
      .then(() => connection.request({ op: 'sync' }))
      .then(() => console.error('Following events. Ctrl-C ends it.'))
      .catch(() => {});
  });
  replica.on('frame', (frame) => {
    if (frame.type === 'missed')
      console.error(`Missed ${plural(frame.count, 'event')}: the output was not read in time.`);
    if (frame.type !== 'event') return;
    const stream = replica.connection?.stream;
    const text = json ? JSON.stringify(frame.event) : lineOf(frame.event, replica.state?.sessions);
    if (process.stdout.write(`${text}\n`) || stream?.isPaused()) return;
    stream?.pause();
    process.stdout.once('drain', () => stream?.resume());
  });
}

export function register(program: Command): void {
  program
    .command('tail')
    .description('print events as they happen, a line each')
    .option('--json', 'print each event as one line of JSON')
    .option('--project <path>', "only this project's events")
    .option('--session <id>', "only this session's events; an id, a unique prefix or a title")
    .examples('mishkan-watch tail --project .', `mishkan-watch tail --json | jq 'select(.type == "error")'`)
    .run(tail);
}
