import { dirname } from 'node:path';
import { isMain, type Recency } from '../../actors/sessions/recency.ts';
import { groupBy } from '../../model/collections.ts';
import type { FoundSession, SessionFile } from '../../model/files.ts';
import type { Result } from './search.ts';

const mainsByFolder = (sessions: { files: SessionFile[] }[]): Map<string, SessionFile[]> =>
  groupBy(
    sessions.flatMap(({ files }) => files.filter(isMain)),
    ({ path }) => dirname(path),
  );

/** Finds the files of other sessions without which a session's row would be wrong. They lie in the same folder. */
export class Relatives {
  private readonly byFolder: Map<string, SessionFile[]>;

  constructor(
    sessions: FoundSession[],
    private readonly recency: Recency,
  ) {
    this.byFolder = mainsByFolder(sessions);
  }

  of(results: Result[]): SessionFile[] {
    const ids = new Set(results.map(({ id }) => id));
    const titledApart = mainsByFolder(results.filter(({ isTitledApart }) => isTitledApart));
    return [...mainsByFolder(results)].flatMap(([folder, files]) => {
      const others = (this.byFolder.get(folder) ?? []).filter(({ session }) => !ids.has(session));
      // A fork may hold unmarked copies of the requests that its origin has paid for.
      return titledApart.has(folder) ? others : this.recency.originsAmong(others, files);
    });
  }
}
