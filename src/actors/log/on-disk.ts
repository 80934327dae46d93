// Finds files that the aggregator does not hold.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { entryOf } from '../../model/collections.ts';
import { compareOrigins, type SessionFile } from '../../model/files.ts';
import { PROVIDERS } from '../../providers/index.ts';
import type { SessionFinder } from '../../providers/provider.ts';
import { FolderLister } from '../../tail/folder-lister.ts';
import type { Config } from '../config.ts';
import { rootsOf } from '../providers.ts';
import { Recency } from '../sessions/recency.ts';

const SESSIONS_A_SLICE = 100;

export class OnDisk {
  private readonly finders = new Map<string | null, Promise<SessionFinder[]>>();

  constructor(private readonly config: Config) {}

  /** One product after another is asked, and those with a database last. */
  async filesOf(session: string): Promise<SessionFile[]> {
    for (const { id } of PROVIDERS.toSorted(
      (a, b) => Number(Boolean(a.queries)) - Number(Boolean(b.queries)),
    )) {
      const files = await this.list(id, (file) => file.session === session);
      if (files.length > 0) return files;
    }
    return [];
  }

  /** The older transcripts of other sessions from which a session may have copied its beginning, unmarked. */
  async originsOf(files: SessionFile[]): Promise<SessionFile[]> {
    const recency = new Recency();
    const forks = recency.begunBefore(files, Infinity);
    const isOrigin = (other: SessionFile): boolean => {
      const younger = forks.filter(
        (fork) => other.session !== fork.session && compareOrigins(other, fork) < 0,
      );
      return recency.originsAmong([other], younger).length > 0;
    };
    return forks[0] ? this.list(forks[0].provider, isOrigin) : [];
  }

  private async list(
    provider: string | null,
    isWanted: (file: SessionFile) => boolean,
  ): Promise<SessionFile[]> {
    const roots = rootsOf(this.config).filter(([{ id }]) => id === provider);
    const load = () => Promise.all(roots.map(([each, paths]) => each.finder(paths, new FolderLister())));
    const found: SessionFile[] = [];
    let listed = 0;
    for (const finder of await entryOf(this.finders, provider, load)) {
      await finder.refresh?.();
      for (const { files } of finder.list()) {
        found.push(...files.filter(isWanted));
        if (++listed % SESSIONS_A_SLICE === 0) await nextTurn();
      }
    }
    return found;
  }
}
