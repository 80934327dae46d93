import * as fs from 'node:fs';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import { WriteStream } from 'node:tty';
import { fileURLToPath } from 'node:url';
import { rootsOf } from '../../actors/providers.ts';
import { DEFAULT_PROVIDER, PROVIDERS } from '../../providers/index.ts';
import type { Provider } from '../../providers/provider.ts';
import { sessionsFolder } from '../../terminals/agent-tty/index.ts';
import { checkRenderer, type RendererReadiness } from '../../terminals/renderers/readiness.ts';
import { RENDERER_NAMES } from '../../terminals/renderers/renderer.ts';
import { BUILD } from '../../protocol/build.ts';
import type { Status } from '../../protocol/frames.ts';
import { isInPrivateFolder, sparesOf } from '../../protocol/spare-socket.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { causeOf, FileError, isMissing } from '../../tail/file.ts';
import { colourDepth } from '../../ui/app/tty.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { connectToDaemon } from '../daemon/connect.ts';
import { hookTarget } from '../hooks/target.ts';
import { hooksStatus, type HooksStatus } from '../hooks/status.ts';
import type { Settings } from '../settings.ts';

const NO_LOGS = 'Optional: hooks write there. Give --log-dir if your bus logs are elsewhere';
const NO_TERMINALS = 'Optional, for the dashboard: use agent-tty, or set AGENT_TTY_HOME';

/** What was found, or why it could not be. */
export type Attempt<T> = { value: T } | { cause: string; missing: boolean };

/** All that the checks judge. Gathering it leaves nothing behind and starts no daemon. */
export interface Observations {
  settings: Settings;
  node: string;
  platform: string;
  folders: (ReturnType<Provider['checks']>[number] & { entries: Attempt<number> })[];
  socket: { path: string; file: Attempt<fs.Stats>; canCreate: Attempt<unknown> };
  daemon: Attempt<Status | null>;
  state: Attempt<HarnessState>;
  hooks: HooksStatus;
  /** Of the other products that have hooks and are installed, by provider. */
  otherHooks: [string, HooksStatus][];
  renderers: [string, RendererReadiness][];
  watching: { trial: Attempt<unknown>; maxWatches: number | null; maxInstances: number | null };
  terminal: { size: [number, number] | null; term: string; locale: string; colourBits: number };
}

function attempt<T>(look: () => T): Attempt<T> {
  try {
    return { value: look() };
  } catch (error) {
    return { cause: causeOf(error), missing: isMissing(error) };
  }
}

const settled = <T>(work: Promise<T>): Promise<Attempt<T>> =>
  work.then(
    (value) => ({ value }),
    (error: Error) => ({ cause: error.message, missing: false }),
  );

function inotifyLimit(name: string): number | null {
  const found = attempt(() => Number(fs.readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8')));
  return 'value' in found ? found.value : null;
}

const nearestExisting = (path: string): string =>
  fs.existsSync(path) ? path : nearestExisting(dirname(path));

async function daemonStatus(socket: string): Promise<Status | null> {
  const connection = (await connectToDaemon(socket))?.connection;
  return connection?.request({ op: 'status' }).finally(() => connection.close()) ?? null;
}

const readState = (settings: Settings, shared: boolean): Promise<HarnessState> =>
  fetchState(shared ? settings : { ...settings, socket: devNull }, {
    anySince: true,
    terminalHome: settings.config.terminalHome,
  });

const requireWritable = (path: string): void =>
  fs.accessSync(`${nearestExisting(dirname(path))}/`, fs.constants.W_OK);

/** Only a trial tells whether a folder can be made, as the modes say yes on /proc or a full disk. */
function trySpare(path: string): void {
  const folder = dirname(path);
  if (fs.lstatSync(folder, { throwIfNoEntry: false }) && !isInPrivateFolder(path))
    throw new FileError(`${folder} is not a private folder of yours`);
  fs.rmdirSync(fs.mkdtempSync(isInPrivateFolder(path) ? `${folder}/` : folder));
}

/** Where the socket is, or where a daemon would put it. */
function observeSocket({ socket, config, flags }: Settings): Observations['socket'] {
  const look = (path: string, check: (path: string) => void): Observations['socket'] => ({
    path,
    file: attempt(() => fs.lstatSync(path)),
    canCreate: attempt(() => check(path)),
  });
  const usual = look(socket, requireWritable);
  // A daemon does not step around a file that is where a folder should be.
  const isBlocked = 'cause' in usual.file && !fs.statSync(nearestExisting(dirname(socket))).isDirectory();
  if (flags.socket !== undefined || isBlocked) return usual;
  const spares = sparesOf(socket).map((path) => look(path, trySpare));
  const places = [...(fs.existsSync(config.roots.claude_dir) ? [usual] : []), ...spares];
  const found = places.find(
    ({ path, file }) => 'value' in file && (path === socket || isInPrivateFolder(path)),
  );
  const [first = usual] = places;
  const noFile = { cause: 'no socket', missing: true };
  return found ?? places.find(({ canCreate }) => 'value' in canCreate) ?? { ...first, file: noFile };
}

function observeTerminal({ env, stdout, stderr } = process): Observations['terminal'] {
  const tty = [stdout, stderr].find((stream) => stream.isTTY);
  return {
    size: tty ? [tty.columns, tty.rows] : null,
    term: env.TERM ?? '',
    locale: env.LC_ALL || env.LC_CTYPE || env.LANG || '',
    colourBits: colourDepth(tty ?? (WriteStream.prototype as NodeJS.WriteStream)),
  };
}

export async function observe(settings: Settings): Promise<Observations> {
  const { socket, config } = settings;
  const folders = [
    ...rootsOf(config).flatMap(([{ checks }, paths]) => checks(paths)),
    { name: 'log_dir', path: config.roots.log_dir, needed: false, remedy: NO_LOGS },
    {
      name: 'agent_tty_home',
      path: sessionsFolder(config.terminalHome),
      needed: false,
      remedy: NO_TERMINALS,
    },
  ];
  const daemon = await settled(daemonStatus(socket));
  const [state, renderers] = await Promise.all([
    // The state of another build's daemon may have another shape.
    settled(readState(settings, 'value' in daemon && daemon.value?.build === BUILD)),
    Promise.all(
      RENDERER_NAMES.map(async (name): Promise<Observations['renderers'][0]> => [
        name,
        await checkRenderer(name),
      ]),
    ),
  ]);
  return {
    settings,
    node: process.versions.node,
    platform: process.platform,
    folders: folders.map((folder) => ({
      ...folder,
      entries: attempt(() => fs.readdirSync(folder.path).length),
    })),
    socket: observeSocket(settings),
    daemon,
    state,
    hooks: hooksStatus(await hookTarget(config)),
    otherHooks: await Promise.all(
      PROVIDERS.filter(
        ({ id, hooks }) => hooks && id !== DEFAULT_PROVIDER.id && fs.existsSync(config.paths[id]?.root ?? ''),
      ).map(async ({ id }): Promise<[string, HooksStatus]> => [
        id,
        hooksStatus(await hookTarget(config, id)),
      ]),
    ),
    renderers,
    watching: {
      trial: attempt(() => fs.watch(fileURLToPath(import.meta.url)).close()),
      maxWatches: inotifyLimit('max_user_watches'),
      maxInstances: inotifyLimit('max_user_instances'),
    },
    terminal: observeTerminal(),
  };
}
