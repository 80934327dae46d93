import { getPriority, setPriority } from 'node:os';
import { summary } from '../../formats/text.ts';
import { readEnding } from '../../history/read-ending.ts';
import { entryOf, groupBy } from '../../model/collections.ts';
import type { SessionFile } from '../../model/files.ts';
import type { Ending, HistoryPage } from '../../model/schema/history.ts';
import type { UsageQuestion } from '../../model/schema/reports.ts';
import { FolderLister } from '../../tail/folder-lister.ts';
import type { Config } from '../config.ts';
import { Listing } from '../history/listing.ts';
import { answerSessions, answerUsage, type SessionsQuestion } from '../history/reports.ts';
import { findersOf } from '../providers.ts';

/** What is under way for one client. A new search cancels it all, since it was about the rows of the last one. */
interface Work {
  cancel: AbortController;
  listing?: Listing;
  files?: Promise<Map<string, SessionFile[]>>;
}

async function filesBySession(config: Config): Promise<Map<string, SessionFile[]>> {
  const finders = await findersOf(config, new FolderLister());
  const files = finders.flatMap((finder) => [...finder.list()]).flatMap((listed) => listed.files);
  return groupBy(files, (file) => file.session);
}

/** Reads past sessions for the clients that ask, as `sessions` does. It has a process of its own. */
export default function start() {
  // The daemon's own threads go first. Much lower, and a busy build would starve it.
  setPriority(Math.max(5, getPriority()));
  const works = new Map<number, Work>();
  const workOf = (client: number): Work => entryOf(works, client, () => ({ cancel: new AbortController() }));

  function stop(client: number): void {
    works.get(client)?.cancel.abort(new Error('the search was stopped, or a newer one has replaced it'));
    works.delete(client);
  }

  async function more(client: number): Promise<HistoryPage> {
    const listing = works.get(client)?.listing;
    if (!listing) throw new Error('no search is under way');
    return listing.nextPage();
  }

  return {
    stop,
    more,
    search(config: Config, client: number, query: string): Promise<HistoryPage> {
      stop(client);
      const work = workOf(client);
      work.listing = new Listing(config, query, work.cancel.signal);
      return more(client);
    },
    usage: (config: Config, client: number, question: UsageQuestion) =>
      answerUsage(config, question, workOf(client).cancel.signal),
    sessions: (config: Config, client: number, question: SessionsQuestion) =>
      answerSessions(config, question, workOf(client).cancel.signal),
    async ending(config: Config, client: number, session: string): Promise<Ending> {
      const work = workOf(client);
      const files = (await (work.files ??= filesBySession(config))).get(session);
      if (!files) throw new Error(`no session has the id ${JSON.stringify(summary(session))}`);
      return readEnding(session, files, work.cancel.signal);
    },
  };
}

export type HistoryApi = ReturnType<typeof start>;
