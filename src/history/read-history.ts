import type { SessionFinder } from '../providers/provider.ts';
import { type FoundSession, isTranscript, type SessionFile } from '../model/files.ts';
import { FolderLister } from '../tail/folder-lister.ts';
import type { Config } from '../actors/config.ts';
import { findersOf } from '../actors/providers.ts';
import { Discovery } from '../actors/sessions/discovery.ts';
import { Lookout } from '../actors/sessions/lookout.ts';
import { Pairings } from '../status/pairings.ts';
import { OutlineCache } from './cache.ts';
import { scan, type Scanned, type ScanOptions } from './scan.ts';

export interface HistoryOptions extends Omit<ScanOptions, 'cache'> {
  /** Without it, every provider is read. */
  provider?: string;
}

const isRead = (file: SessionFile): boolean =>
  isTranscript(file) || file.kind === 'side_requests' || file.kind === 'title';

interface Selection {
  /** Every file on disk. */
  listed: SessionFile[];
  wanted: SessionFile[];
}

async function read(
  config: Config,
  options: HistoryOptions,
  select: (finders: SessionFinder[]) => Selection | Promise<Selection>,
): Promise<Scanned> {
  const cache = new OutlineCache(config.cacheFile);
  const lister = new FolderLister(cache);
  const finders = await findersOf(config, lister, options.provider);
  const { listed, wanted } = await select(finders);
  const { history, problems } = await scan(wanted.filter(isRead), { ...options, cache }).finally(() =>
    cache.save(listed, options.provider),
  );
  const found = finders.flatMap((finder) => finder.problems ?? []);
  return { history, problems: [...found, ...lister.problems.values(), ...problems] };
}

/** Reads every file that was written to since `sinceMs`, and those that give its session a title and a project. */
export const readRequests = (config: Config, sinceMs: number, options: HistoryOptions): Promise<Scanned> =>
  read(config, options, (finders) => {
    const files = finders.flatMap((finder) => [...finder.list()]).flatMap((listed) => listed.files);
    const isRecent = (file: SessionFile): boolean => file.modifiedMs >= sinceMs;
    const sessions = new Set(files.filter(isRecent).map((file) => file.session));
    return {
      listed: files,
      wanted: files.filter((file) => isRecent(file) || (!file.agent && sessions.has(file.session))),
    };
  });

/** Reads, whole, the sessions that a daemon with this `since` would hold. `open` has those whose client is running. */
export async function readSessions(
  config: Config,
  since: string,
  options: HistoryOptions,
): Promise<Scanned & { open: Set<string>; files: SessionFile[] }> {
  const lookout = new Lookout();
  let held: FoundSession[] = [];
  const scanned = await read(config, options, async (finders) => {
    lookout.want(finders, 'fresh');
    await lookout.look();
    const discovery = new Discovery(finders, lookout, { since });
    const { all } = await discovery.scan();
    held = [...all].flatMap(([id, onDisk]) => discovery.describe(id, onDisk, false) ?? []);
    return {
      listed: [...all.values()].flatMap(({ files }) => files),
      wanted: held.flatMap(({ files }) => files),
    };
  });
  const pairings = new Pairings();
  const unpaired = held.flatMap(({ id, provider, sighting }) =>
    sighting && !sighting.process
      ? { id, provider, sighting, openings: scanned.history.openingsOf(id), lastMs: 0, runBy: [] }
      : [],
  );
  pairings.update(lookout.clients, unpaired, Date.now());
  const isOpen = ({ id, sighting }: FoundSession): boolean => {
    const process = sighting?.process ?? pairings.of(id)?.process;
    return process?.state === 'alive' && !process.isLeft;
  };
  return {
    ...scanned,
    files: held.flatMap(({ files }) => files),
    open: new Set(held.filter(isOpen).map(({ id }) => id)),
  };
}
