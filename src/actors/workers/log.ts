import { summary } from '../../formats/text.ts';
import type { SessionFile } from '../../model/files.ts';
import type { LogPage, LogQuery } from '../../model/schema/log.ts';
import { faultOf } from '../../tail/load.ts';
import type { Config } from '../config.ts';
import { OnDisk } from '../log/on-disk.ts';
import { type Known, SessionLog } from '../log/session-log.ts';
import { readModels } from '../model-file.ts';

/** Whose turns and costs are kept, so that their next page needs no second reading. */
const MAX_SESSIONS = 4;

export interface Asked extends Pick<Known, 'hasEnded' | 'readMs'> {
  /** Null for a session that the aggregator does not hold. */
  files: SessionFile[] | null;
  /** Tells the clients apart. */
  asker: number;
}

/** Reads pages of conversations, for the one client that asks. */
export default function start() {
  const sessions = new Map<string, { log: SessionLog; files?: SessionFile[] }>();
  const searches = new Map<number, AbortController>();
  let onDisk: OnDisk | undefined;
  return {
    async page(config: Config, query: LogQuery, { files: held, asker, ...known }: Asked): Promise<LogPage> {
      onDisk ??= new OnDisk(config);
      const { session } = query;
      const kept = sessions.get(session) ?? { log: new SessionLog(session, onDisk) };
      const files = held ?? kept.files ?? (await onDisk.filesOf(session));
      if (!held && files.length === 0)
        throw new Error(`no session has the id ${JSON.stringify(summary(session))}`);
      sessions.delete(session);
      sessions.set(session, { log: kept.log, files: held ? undefined : files });
      for (const id of [...sessions.keys()].slice(0, -MAX_SESSIONS)) sessions.delete(id);

      // A search can take seconds, and a user who types starts one with each key.
      const search = new AbortController();
      if (query.find !== undefined) {
        searches.get(asker)?.abort();
        searches.set(asker, search);
      }
      try {
        const { models } = await readModels(config.roots);
        return await kept.log.page(query, { ...known, files, models }, search.signal);
      } catch (error) {
        if (search.signal.aborted) throw new Error('a later search has taken its place', { cause: error });
        // Its files may have moved.
        sessions.set(session, { log: kept.log });
        throw new Error(`its conversation cannot be read: ${summary(faultOf(error))}`, { cause: error });
      } finally {
        if (searches.get(asker) === search) searches.delete(asker);
      }
    },
  };
}

export type LogApi = ReturnType<typeof start>;
