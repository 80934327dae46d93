import type { Config } from '../actors/config.ts';
import { readLabel } from '../actors/detail/label.ts';
import { resumeCommand } from '../actors/resume.ts';
import { entryOf } from '../model/collections.ts';
import { compareText } from '../model/files.ts';
import type { SessionsRow } from '../model/schema/sessions-report.ts';
import { cutoffMs } from '../model/since.ts';
import { Tally } from '../model/usage/tally.ts';
import type { PriceList } from '../prices/price-list.ts';
import type { PastSession } from './history.ts';
import { readSessions } from './read-history.ts';
import { patternOf } from './search/patterns.ts';
import { search } from './search/search.ts';

const ROWS_AT_ONCE = 100;

export interface Found {
  row: SessionsRow;
  session: PastSession;
}

export interface FindOptions {
  /** Words and quoted phrases. Without any, every session is found. */
  query?: string;
  since: string;
  provider?: string;
  prices: PriceList;
  /** Sessions past this many are only counted. */
  limit?: number;
  signal?: AbortSignal;
  onProgress(bytes: number, total: number): void;
  /** Gets the next rows, newest first. Nothing more is given until it has returned. */
  onRows(found: Found[]): void | Promise<void>;
}

/** The rows of `sessions` and of History. Rejects with the signal's reason once that is aborted. */
export async function findSessions(
  config: Config,
  { query, since, provider, prices, limit = Infinity, signal, onProgress, onRows }: FindOptions,
): Promise<{ count: number; problems: string[] }> {
  const { history, problems, open, files } = await readSessions(config, since, { provider, onProgress });
  const text = query?.trim();
  const hits = text ? await search(files, text) : null;
  const sinceMs = cutoffMs(since, Date.now());
  const pattern = patternOf(text ?? '');
  const isWanted = ({ id, title, project, branch, lastMs }: PastSession): boolean =>
    (open.has(id) || (lastMs !== null && lastMs >= sinceMs)) &&
    (!hits ||
      hits.has(id) ||
      id.startsWith(text ?? '') ||
      [title, project, branch].some((each) => each && pattern.test(each)));
  const wanted = [...history.sessions().values()]
    .filter(isWanted)
    .sort((a, b) => (b.lastMs ?? 0) - (a.lastMs ?? 0) || compareText(a.id, b.id));

  const tallies = new Map<string, Tally>();
  const tallyOf = (id: string): Tally => entryOf(tallies, id, () => new Tally());
  history.eachRequest((request, maker) => tallyOf(maker).add(request, prices));
  const rowOf = async (session: PastSession): Promise<SessionsRow> => {
    const { id, provider, title, project, folder, branch, lastMs, transcripts } = session;
    const transcript = transcripts.at(-1)?.path ?? null;
    const { cost_usd, unpriced_models } = tallyOf(id).usage();
    return {
      id,
      provider,
      title,
      label: title === null ? await readLabel(transcripts) : null,
      project,
      branch,
      last_record_at: lastMs === null ? null : new Date(lastMs).toISOString(),
      cost_usd,
      unpriced_models,
      matches: [],
      open: open.has(id),
      resume: open.has(id) ? null : resumeCommand(config, { session: id, provider, folder, transcript }),
    };
  };
  const shown = wanted.slice(0, limit);
  for (let at = 0; at < shown.length; at += ROWS_AT_ONCE) {
    const found: Found[] = [];
    for (const session of shown.slice(at, at + ROWS_AT_ONCE))
      found.push({ row: await rowOf(session), session });
    signal?.throwIfAborted();
    await onRows(found);
  }
  return { count: wanted.length, problems };
}
