import type { Config } from '../actors/config.ts';
import { findersOf } from '../actors/providers.ts';
import { Discovery } from '../actors/sessions/discovery.ts';
import { Lookout } from '../actors/sessions/lookout.ts';
import type { FoundSession, SessionFile } from '../model/files.ts';
import { Pairings } from '../status/pairings.ts';
import { FolderLister } from '../tail/folder-lister.ts';
import { OutlineCache } from './cache.ts';
import type { History } from './history.ts';
import { type HistoryOptions, isRead } from './read-history.ts';
import { scan, type ScanOptions } from './scan.ts';

/** The sessions that a daemon would hold. None is read until it is asked for. */
export interface HeldSessions {
  sessions: FoundSession[];
  /** What could not be read so far. */
  problems: Set<string>;
  outline(
    files: SessionFile[],
    options?: Partial<Pick<ScanOptions, 'onProgress' | 'threads'>>,
  ): Promise<History>;
  /** The ids of those whose client is running. */
  findOpen(): Promise<Set<string>>;
  /** Keeps what was outlined for the next run. */
  save(): void;
}

export async function heldSessions(
  config: Config,
  since: string,
  { provider, signal }: Omit<HistoryOptions, 'onProgress'>,
): Promise<HeldSessions> {
  const cache = new OutlineCache(config.cacheFile);
  const lister = new FolderLister(cache);
  const finders = await findersOf(config, lister, provider);
  const lookout = new Lookout();
  lookout.want(finders, 'fresh');
  await lookout.look();
  const discovery = new Discovery(finders, lookout, { since });
  const { all } = await discovery.scan();
  const sessions = [...all].flatMap(([id, onDisk]) => discovery.describe(id, onDisk, false) ?? []);
  const problems = new Set([
    ...finders.flatMap((finder) => finder.problems ?? []),
    ...lister.problems.values(),
  ]);

  const outline: HeldSessions['outline'] = async (files, options) => {
    const scanned = await scan(files.filter(isRead), { cache, signal, onProgress() {}, ...options });
    for (const problem of scanned.problems) problems.add(problem);
    return scanned.history;
  };

  async function findOpen(): Promise<Set<string>> {
    const unpaired = sessions.flatMap(({ id, provider, sighting, files }) =>
      sighting && !sighting.process && lookout.clients.length > 0 ? { id, provider, sighting, files } : [],
    );
    const history = await outline(unpaired.flatMap(({ files }) => files));
    const pairings = new Pairings();
    pairings.update(
      lookout.clients,
      unpaired.map((each) => ({ ...each, openings: history.openingsOf(each.id), lastMs: 0, runBy: [] })),
      Date.now(),
    );
    const isOpen = ({ id, sighting }: FoundSession): boolean => {
      const process = sighting?.process ?? pairings.of(id)?.process;
      return process?.state === 'alive' && !process.isLeft;
    };
    return new Set(sessions.filter(isOpen).map(({ id }) => id));
  }

  const listed = [...all.values()].flatMap(({ files }) => files);
  return { sessions, problems, outline, findOpen, save: () => cache.save(listed, provider) };
}

/** Reads them all, whole. */
export async function outlineAll(
  held: HeldSessions,
  onProgress: ScanOptions['onProgress'],
): Promise<History> {
  const files = held.sessions.flatMap((session) => session.files);
  return held.outline(files, { onProgress }).finally(held.save);
}
