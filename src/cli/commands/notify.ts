import type { Notification } from '../../model/schema/notification.ts';
import { whenReaderIsGone } from '../../os/reader-gone.ts';
import { BUILD } from '../../protocol/build.ts';
import type { Replica } from '../../protocol/replica.ts';
import { clientsShowing, findServers } from '../../terminals/tmux/index.ts';
import { formatClock } from '../../ui/format.ts';
import type { Kind } from '../../ui/notify/kinds.ts';
import type { Occasion } from '../../ui/notify/occasions.ts';
import { DELAY_MS, type Notifier, OccasionWatch } from '../../ui/notify/watch.ts';
import { withReplica } from '../daemon/follow.ts';
import { UserError } from '../errors.ts';
import { type Failure, runCommand } from '../notify/exec.ts';
import { dismiss, ended, holderOf, lockPath, lockPaths, takeLock } from '../notify/lock.ts';
import { onOption } from '../notify/on-option.ts';
import { Output } from '../notify/output.ts';
import { showInTerminal } from '../notify/terminal.ts';
import { type Command, settingsFor } from '../program.ts';
import type { Settings } from '../settings.ts';

/** After this long without a key, the user may have left a pane in view and walked away. */
const AWAY_AFTER_MS = 30_000;
const CHECK_READER_MS = 1000;

interface NotifyOptions {
  on?: Kind[];
  exec?: string;
  test?: boolean;
  stop?: boolean;
}

const sample = (): Notification => ({
  title: 'mishkan-watch',
  body: 'This is a test',
  kind: 'done',
  since: new Date().toISOString(),
  session: 'test',
  host: null,
  provider: null,
  project: null,
  outcome: {
    asks: false,
    interrupted: false,
    rewound: false,
    tests: null,
    commits: 0,
    pull_request: null,
    pending: 0,
  },
  others: [],
});

async function holdMs({ session, since }: Occasion): Promise<number> {
  const touchedMs = Math.max(...(await clientsShowing(session.pane)).map((client) => client.touchedMs));
  return touchedMs > Date.parse(since) ? Infinity : Math.max(0, touchedMs + AWAY_AFTER_MS - Date.now());
}

async function deliver(
  { config: { tmux } }: Settings,
  command: string | undefined,
  notification: Notification,
  output: Output,
): Promise<Failure | null> {
  if (command !== undefined) return runCommand(command, notification);
  output.print(`${formatClock(Date.now())}  ${notification.title}: ${notification.body}`);
  await showInTerminal(notification, tmux ? await findServers(tmux.socketDir, [tmux.variable]) : []);
  return null;
}

/**
 * Makes this the only process that tells the user in this way. Gives the time from which it answers for occasions,
 * or null if it is not needed. Each tmux server keeps one process: the first tells, and the others stand by for when
 * that one's server ends.
 */
async function takeTurn(
  settings: Settings,
  kinds: Kind[],
  way: string | null,
  output: Output,
): Promise<number | null> {
  const setup = JSON.stringify([BUILD, kinds.toSorted(), settings.flags]);
  const take = (path: string) => takeLock(path, { pid: process.pid, kinds, setup }, () => process.exit(0));
  let startMs = performance.timeOrigin;
  for (let other; (other = await take(lockPath(settings, way, output.server)));) {
    if (other.setup === setup) {
      output.note(`It is already running (pid ${other.pid}).`);
      return null;
    }
    await dismiss(other);
    startMs = Date.now() - DELAY_MS;
  }
  for (let other; (other = await take(lockPath(settings, way)));) {
    output.note(`It is already running (pid ${other.pid}). This one takes over when that ends.`);
    await ended(other);
    startMs = Date.now() - DELAY_MS;
  }
  return startMs;
}

function watch(replica: Replica, notifier: Notifier, output: Output): Promise<never> {
  new OccasionWatch(replica, notifier);
  let isReady = false;
  let lastError: string | null = null;
  replica.on('change', () => {
    const { error } = replica.link;
    if (error && error !== lastError) void output.failure(error);
    lastError = error;
    if (isReady || replica.state?.catching_up !== false) return;
    isReady = true;
    output.note(`Notifying of: ${notifier.kinds.join(', ')}. Ctrl-C ends it.`);
  });
  return new Promise(() => {});
}

async function notify(settings: Settings, { on: kinds = ['all'], exec }: NotifyOptions): Promise<never> {
  const output = new Output();
  // tmux closes a job's output when its server ends, however that ends.
  if (output.isJob || exec === undefined) whenReaderIsGone(CHECK_READER_MS, () => process.exit(0));
  try {
    const startMs = await takeTurn(settings, kinds, exec ?? null, output);
    if (startMs === null) process.exit(0);
    const send = async (notification: Notification): Promise<void> => {
      const failure = await deliver(settings, exec, notification, output);
      if (failure) void output.failure(failure.what, failure.said);
    };
    return await withReplica(settings, (replica) => watch(replica, { kinds, startMs, holdMs, send }, output));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await output.failure(error.message);
    process.exit(1);
  }
}

async function sendSample(settings: Settings, command: string | undefined): Promise<void> {
  const failure = await deliver(settings, command, sample(), new Output());
  if (failure) throw new UserError([failure.what, failure.said].filter(Boolean).join(': '));
}

async function stopAll(settings: Settings): Promise<void> {
  const holders = (await Promise.all(lockPaths(settings).map(holderOf))).filter((holder) => holder !== null);
  await Promise.all(holders.map(dismiss));
  if (holders.length === 0) console.error('No notify is running.');
}

function commandOf(value: string): string {
  if (value.trim() === '') throw new UserError('--exec needs a command', 2);
  return value;
}

export function register(program: Command): void {
  const command = program
    .command('notify')
    .description('notify, without a viewer, when a session needs you or has finished its turn')
    .addOption(onOption('what to tell of (default: all)'))
    .option(
      '--exec <command>',
      'run this shell command instead, with one JSON object on its stdin',
      commandOf,
    )
    .option('--test', 'send one sample, and exit')
    .option('--stop', 'end every notify that is running')
    .examples('mishkan-watch notify', 'mishkan-watch notify --on waiting,failed --exec ~/bin/phone.mjs');
  command.action(() => {
    const settings = settingsFor(command);
    // The program has `--on` too, for the viewer, and takes it wherever it stands.
    const options = command.optsWithGlobals<NotifyOptions>();
    if (options.stop) return stopAll(settings);
    if (options.test) return sendSample(settings, options.exec);
    // Only an exit gives up the locks and ends a command that is under way.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
    return notify(settings, options);
  });
}
