import type { SessionFinder } from '../providers/provider.ts';
import { isTranscript, type SessionFile } from '../state/files.ts';
import { FolderLister } from '../tail/folder-lister.ts';
import type { Config } from '../actors/config.ts';
import { findersOf } from '../actors/providers.ts';
import { Discovery } from '../actors/sessions/discovery.ts';
import { type Give, scan, type Scanned, type ScanOptions } from './scan.ts';

export interface HistoryOptions extends ScanOptions {
  /** Without it, every provider is read. */
  provider?: string;
}

const isRead = (file: SessionFile): boolean =>
  isTranscript(file) || file.kind === 'side_requests' || file.kind === 'title';

async function read(
  config: Config,
  options: HistoryOptions,
  select: (finders: SessionFinder[], give: Give) => Promise<void>,
): Promise<Scanned> {
  const lister = new FolderLister();
  let finders: SessionFinder[] = [];
  const { history, problems } = await scan(async (give) => {
    finders = await findersOf(config, lister, options.provider);
    await select(finders, (files) => give(files.filter(isRead)));
  }, options);
  const found = finders.flatMap((finder) => finder.problems ?? []);
  return { history, problems: [...found, ...lister.problems.values(), ...problems] };
}

/** Reads every file that was written to since `sinceMs`, and those that give its session a title and a project. */
export const readRequests = (config: Config, sinceMs: number, options: HistoryOptions): Promise<Scanned> =>
  read(config, options, async (finders, give) => {
    const [recent, older] = [new Set<string>(), [] as SessionFile[]];
    for (const finder of finders) {
      for (const { files } of finder.list()) {
        for (const file of files) {
          if (file.modifiedMs >= sinceMs) recent.add(file.session);
          else if (!file.agent) older.push(file);
        }
        await give(files.filter((file) => file.modifiedMs >= sinceMs));
      }
    }
    await give(older.filter((file) => recent.has(file.session)));
  });

/** Reads, whole, the sessions that a daemon with this `since` would hold. `open` has those whose client is running. */
export async function readSessions(
  config: Config,
  since: string,
  options: HistoryOptions,
): Promise<Scanned & { open: Set<string> }> {
  const open = new Set<string>();
  const scanned = await read(config, options, async (finders, give) => {
    for (const { processes } of finders) {
      processes?.read();
      processes?.check();
    }
    const discovery = new Discovery(finders, { since });
    const { all } = await discovery.scan((files) => (discovery.areCurrent(files) ? give(files) : undefined));
    await give(
      [...all].flatMap(([id, onDisk]) => {
        const found = discovery.describe(id, onDisk, false);
        if (found?.process?.state === 'alive') open.add(id);
        return found?.files ?? [];
      }),
    );
  });
  return { ...scanned, open };
}
