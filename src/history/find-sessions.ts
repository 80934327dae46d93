import type { Config } from '../actors/config.ts';
import { readLabel } from '../actors/detail/label.ts';
import { resumeCommand } from '../actors/resume.ts';
import { parseQuery } from '../formats/query.ts';
import { entryOf } from '../model/collections.ts';
import type { SessionsRow } from '../model/schema/sessions-report.ts';
import { cutoffMs } from '../model/since.ts';
import { Tally } from '../model/usage/tally.ts';
import type { PriceList } from '../prices/price-list.ts';
import { type HeldSessions, heldSessions, outlineAll } from './held-sessions.ts';
import type { History, PastSession } from './history.ts';
import type { Hit } from './search/hits.ts';
import { newestFirst } from './search/order.ts';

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

async function* batchesOf(held: HeldSessions, options: FindOptions): AsyncGenerator<Hit[]> {
  const terms = parseQuery(options.query ?? '');
  if (terms.length === 0) {
    const history = await outlineAll(held, options.onProgress);
    yield Array.from(history.sessions().values(), (session) => ({ ...session, matches: [], history })).sort(
      newestFirst,
    );
    return;
  }
  const { hitsOf } = await import('./search/hits.ts');
  try {
    yield* hitsOf(held, terms, options);
  } finally {
    held.save();
  }
}

function talliesOf(history: History, prices: PriceList): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  history.eachRequest((request, maker) => entryOf(tallies, maker, () => new Tally()).add(request, prices));
  return tallies;
}

async function rowOf(config: Config, hit: Hit, tally: Tally, open: boolean): Promise<SessionsRow> {
  const { id, provider, title, project, folder, branch, lastMs, transcripts, matches } = hit;
  const transcript = transcripts.at(-1)?.path ?? null;
  const { cost_usd, unpriced_models } = tally.usage();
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
    matches,
    open,
    resume: open ? null : resumeCommand(config, { session: id, provider, folder, transcript }),
  };
}

/** The rows of `sessions` and of History. Rejects with the signal's reason once that is aborted. */
export async function findSessions(
  config: Config,
  options: FindOptions,
): Promise<{ count: number; problems: string[] }> {
  const { since, prices, limit = Infinity, signal, onRows } = options;
  const held = await heldSessions(config, since, options);
  const open = await held.findOpen();
  const sinceMs = cutoffMs(since, Date.now());
  const tallies = new WeakMap<History, Map<string, Tally>>();
  const tallyOf = ({ id, history }: Hit): Tally => {
    if (!tallies.has(history)) tallies.set(history, talliesOf(history, prices));
    return tallies.get(history)?.get(id) ?? new Tally();
  };
  let count = 0;
  for await (const batch of batchesOf(held, options)) {
    const wanted = batch.filter(({ id, lastMs }) => open.has(id) || (lastMs !== null && lastMs >= sinceMs));
    const shown = wanted.slice(0, Math.max(0, limit - count));
    count += wanted.length;
    for (let at = 0; at < shown.length; at += ROWS_AT_ONCE) {
      const found: Found[] = [];
      for (const hit of shown.slice(at, at + ROWS_AT_ONCE))
        found.push({ row: await rowOf(config, hit, tallyOf(hit), open.has(hit.id)), session: hit });
      signal?.throwIfAborted();
      await onRows(found);
    }
  }
  signal?.throwIfAborted();
  return { count, problems: [...held.problems] };
}
