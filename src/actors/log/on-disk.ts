// Finds files that the aggregator does not hold.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { compareOrigins, type SessionFile } from '../../model/files.ts';
import type { SessionFinder } from '../../providers/provider.ts';
import { FolderLister } from '../../tail/folder-lister.ts';
import type { Config } from '../config.ts';
import { loadFinders } from '../providers.ts';
import { Recency } from '../sessions/recency.ts';

const SESSIONS_A_SLICE = 100;

export class OnDisk {
  private finders: Promise<SessionFinder[]> | undefined;

  constructor(private readonly config: Config) {}

  /** Databases are asked only for a session that is in no plain file. */
  async filesOf(session: string): Promise<SessionFile[]> {
    const isWanted = (file: SessionFile): boolean => file.session === session;
    const plain = await this.list(false, isWanted);
    return plain.length > 0 ? plain : this.list(true, isWanted);
  }

  /** The older transcripts of other sessions from which a session may have copied its beginning, unmarked. */
  async originsOf(files: SessionFile[]): Promise<SessionFile[]> {
    const recency = new Recency();
    const forks = recency.begunBefore(files, Infinity);
    const isOrigin = (other: SessionFile): boolean =>
      forks.some(
        (fork) =>
          other.session !== fork.session &&
          compareOrigins(other, fork) < 0 &&
          recency.mayStemFrom(fork, other),
      );
    return forks.length > 0 ? this.list(false, isOrigin) : [];
  }

  private async list(ofDatabases: boolean, isWanted: (file: SessionFile) => boolean): Promise<SessionFile[]> {
    this.finders ??= loadFinders(this.config, new FolderLister());
    const found: SessionFile[] = [];
    let listed = 0;
    for (const finder of await this.finders) {
      if (Boolean(finder.refresh) !== ofDatabases) continue;
      await finder.refresh?.();
      for (const { files } of finder.list()) {
        found.push(...files.filter(isWanted));
        if (++listed % SESSIONS_A_SLICE === 0) await nextTurn();
      }
    }
    return found;
  }
}
