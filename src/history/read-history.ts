import type { SessionFinder } from '../providers/provider.ts';
import { isTranscript, type SessionFile } from '../state/files.ts';
import { FolderLister } from '../tail/folder-lister.ts';
import type { Config } from '../actors/config.ts';
import { findersOf } from '../actors/providers.ts';
import { Discovery } from '../actors/sessions/discovery.ts';
import { scan, type Scanned, type ScanOptions } from './scan.ts';

export interface HistoryOptions extends ScanOptions {
  /** Without it, every provider is read. */
  provider?: string;
}

const isRead = (file: SessionFile): boolean =>
  isTranscript(file) || file.kind === 'side_requests' || file.kind === 'title';

async function read(
  config: Config,
  options: HistoryOptions,
  select: (finders: SessionFinder[]) => SessionFile[] | Promise<SessionFile[]>,
): Promise<Scanned> {
  const lister = new FolderLister();
  const finders = await findersOf(config, lister, options.provider);
  const { history, problems } = await scan((await select(finders)).filter(isRead), options);
  const found = finders.flatMap((finder) => finder.problems ?? []);
  return { history, problems: [...found, ...lister.problems.values(), ...problems] };
}

/** Reads every file that was written to since `sinceMs`, and those that give its session a title and a project. */
export const readRequests = (config: Config, sinceMs: number, options: HistoryOptions): Promise<Scanned> =>
  read(config, options, (finders) => {
    const files = finders.flatMap((finder) => [...finder.list()]).flatMap((listed) => listed.files);
    const isRecent = (file: SessionFile): boolean => file.modifiedMs >= sinceMs;
    const sessions = new Set(files.filter(isRecent).map((file) => file.session));
    return files.filter((file) => isRecent(file) || (!file.agent && sessions.has(file.session)));
  });

/** Reads, whole, the sessions that a daemon with this `since` would hold. `open` has those whose client is running. */
export async function readSessions(
  config: Config,
  since: string,
  options: HistoryOptions,
): Promise<Scanned & { open: Set<string> }> {
  const open = new Set<string>();
  const scanned = await read(config, options, async (finders) => {
    for (const { processes } of finders) {
      processes?.read();
      processes?.check();
    }
    const discovery = new Discovery(finders, { since });
    const { all } = await discovery.scan();
    return [...all].flatMap(([id, onDisk]) => {
      const found = discovery.describe(id, onDisk, false);
      if (found?.process?.state === 'alive') open.add(id);
      return found?.files ?? [];
    });
  });
  return { ...scanned, open };
}
