import { isTranscript, type SessionFile } from '../model/files.ts';
import { FolderLister } from '../tail/folder-lister.ts';
import type { Config } from '../actors/config.ts';
import { findersOf } from '../actors/providers.ts';
import { OutlineCache } from './cache.ts';
import { scan, type Scanned, type ScanOptions } from './scan.ts';

export interface HistoryOptions extends Omit<ScanOptions, 'cache'> {
  /** Without it, every provider is read. */
  provider?: string;
}

export const isRead = (file: SessionFile): boolean =>
  isTranscript(file) || file.kind === 'side_requests' || file.kind === 'title';

/** Reads every file that was written to since `sinceMs`, and those that give its session a title and a project. */
export async function readRequests(
  config: Config,
  sinceMs: number,
  options: HistoryOptions,
): Promise<Scanned> {
  const cache = new OutlineCache(config.cacheFile);
  const lister = new FolderLister(cache);
  const finders = await findersOf(config, lister, options.provider);
  const files = finders.flatMap((finder) => [...finder.list()]).flatMap((listed) => listed.files);
  const isRecent = (file: SessionFile): boolean => file.modifiedMs >= sinceMs;
  const sessions = new Set(files.filter(isRecent).map((file) => file.session));
  const wanted = files.filter((file) => isRecent(file) || (!file.agent && sessions.has(file.session)));
  const { history, problems } = await scan(wanted.filter(isRead), { ...options, cache }).finally(() =>
    cache.save(files, options.provider),
  );
  const found = finders.flatMap((finder) => finder.problems ?? []);
  return { history, problems: [...found, ...lister.problems.values(), ...problems] };
}
