// Answers the `log` requests about one session. What a first page can do without is loaded later.
import pLimit from 'p-limit';
import { pathText, summary } from '../../formats/text.ts';
import { isoOrNull } from '../../model/events.ts';
import { compareText, type FileOrigin, isTranscript, type SessionFile } from '../../model/files.ts';
import { sameJson } from '../../model/patch.ts';
import type { LogEntry, LogPage, LogQuery } from '../../model/schema/log.ts';
import type { ModelTable } from '../../prices/model.ts';
import { subagentsOf } from '../../state/session/subagents.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { END, START, transcriptOf } from './cursor.ts';
import type { Draft, Part } from './drafts.ts';
import { entryOf } from './entry.ts';
import type { Ledger } from './ledger.ts';
import type { OnDisk } from './on-disk.ts';
import { readBefore, readFrom } from './pager.ts';
import { openTranscript, sidechainOf } from './transcript.ts';
import type { Turns } from './turns.ts';

const DEFAULT_LIMIT = 100;
/** A first page does not wait for more than this to be counted, nor for longer. */
const QUICK_BYTES = 8 * 2 ** 20;
const QUICK_MS = 100;
/** Enough to find one with a time, which a bad record lacks. */
const LAST_ENTRIES = 8;

type FilePart = Part & { file: FileOrigin };

/** What the daemon knows of a session. */
export interface Known {
  files: SessionFile[];
  hasEnded: boolean;
  /** The time of the last attention that the user has read. */
  readMs: number | null;
  models: ModelTable;
}

/** Drafts, and the stretch of the conversation that they fill. */
interface Filled {
  drafts: Draft[];
  from: string;
  to: string;
}

async function fill(parts: Part[], from: string | undefined, before: string, limit: number): Promise<Filled> {
  if (from !== undefined) {
    const { drafts, next } = await readFrom(parts, from, limit);
    return { drafts, from, to: next ?? END };
  }
  const { drafts, next } = await readBefore(parts, before, limit);
  return { drafts, from: next ?? START, to: before };
}

async function around(parts: Part[], cursor: string, limit: number): Promise<Filled> {
  const half = Math.floor(limit / 2);
  const earlier = half > 0 ? await fill(parts, undefined, cursor, half) : { drafts: [], from: cursor };
  const later = await fill(parts, cursor, END, limit - half);
  return { drafts: [...earlier.drafts, ...later.drafts], from: earlier.from, to: later.to };
}

/** The first place on a page at which something may still change. */
function followOf({ from, to }: Filled, entries: LogEntry[], parts: Part[]): string {
  const prompt = entries.findLastIndex(({ kind }) => kind === 'prompt');
  const turn = entries.slice(Math.max(0, prompt));
  const isUnsettled = (entry: LogEntry): boolean =>
    entry.kind === 'call' && (entry.outcome === 'open' || entry.agents.length > 0);
  if (to !== END) return turn.find(isUnsettled)?.cursor ?? to;
  const first = parts.at(-1)?.transcript.isRewritten ? turn[0] : (turn.find(isUnsettled) ?? turn.at(-1));
  return first?.cursor ?? from;
}

export class SessionLog {
  private ledger: { value: Ledger; models: ModelTable } | undefined;
  private replacements = 0;
  private readonly inTurn = pLimit(1);
  private readonly lastTimes = new Map<string, { stamp: string; ms: number }>();

  constructor(
    private readonly session: string,
    private readonly onDisk: OnDisk,
  ) {}

  async page(query: LogQuery, known: Known, signal: AbortSignal): Promise<LogPage> {
    const { agent = null, before = END, limit = DEFAULT_LIMIT } = query;
    const own = known.files.filter((file) => isTranscript(file) && file.agent === agent);
    const mustWait =
      query.counted || query.turn !== undefined || own.length === 0 || this.ledger !== undefined;
    const isQuick = known.files.reduce((bytes, { size }) => bytes + size, 0) <= QUICK_BYTES;
    const counting = mustWait || isQuick ? this.count(known) : null;
    const counted = await (mustWait || !counting ? counting : within(QUICK_MS, () => counting));
    const ledger = counted === MISSED ? null : counted;
    const parts = own.length > 0 ? await this.partsOf(own, ledger) : await this.sidechainsOf(agent, ledger);
    const turns = ledger && new (await import('./turns.ts')).Turns(ledger, agent, parts);
    const from = query.turn === undefined ? query.from : turns?.startOf(query.turn);

    const found = query.find
      ? await (await import('./find.ts')).find(parts, query.find, { from, before, signal })
      : null;
    const filled: Filled = found
      ? await around(parts, found, limit)
      : query.find === undefined
        ? await fill(parts, from, before, limit)
        : { drafts: [], from: from ?? before, to: from ?? before };
    // A long session is counted only once its first page has gone out.
    if (!counting) setImmediate(() => this.count(known).catch(() => {}));

    const entries = this.entriesOf(filled, turns, known.hasEnded, parts);
    const typedMs = turns?.lastPromptMs ?? filled.drafts.findLast(({ fact }) => fact.kind === 'prompt')?.ms;
    const isUnreadKnown = !agent && (!known.hasEnded || known.readMs !== null);
    return {
      session: this.session,
      agent,
      entries,
      earlier: filled.from === START ? null : filled.from,
      later: filled.to === END ? null : filled.to,
      follow: followOf(filled, entries, parts),
      generation: this.replacements + (ledger?.rewrites ?? 0),
      is_counted: ledger !== null,
      turns: turns?.between(filled.from, filled.to) ?? [],
      turn_count: turns?.count ?? null,
      unread_after: isUnreadKnown
        ? isoOrNull(Math.max(known.readMs ?? -Infinity, typedMs ?? -Infinity))
        : null,
      found,
      problems: [...(ledger?.problems ?? [])].map(([path, cause]) => `${pathText(path)}: ${cause}`),
    };
  }

  private entriesOf(filled: Filled, turns: Turns | null, hasEnded: boolean, parts: Part[]): LogEntry[] {
    // A database may have a prompt that the ledger has yet to hear of.
    const isRepeat = ({ fact, cursor }: Draft): boolean =>
      fact.kind === 'prompt' &&
      !parts[transcriptOf(cursor)]?.transcript.isRewritten &&
      turns?.beginsWith(cursor) === false;
    const entries = filled.drafts
      .filter((draft) => !isRepeat(draft))
      .map((draft) => {
        const isOver = hasEnded || transcriptOf(draft.cursor) < parts.length - 1;
        const entry = entryOf(isOver ? { ...draft, isGivenUp: true } : draft);
        return entry.kind === 'call' && turns ? { ...entry, agents: turns.agentsOf(entry.id) } : entry;
      });
    const rewinds = turns?.rewindsBetween(filled.from, filled.to) ?? [];
    return [...entries, ...rewinds].sort((a, b) => compareText(a.cursor, b.cursor));
  }

  /** Brings the ledger up to date, or makes a new one. */
  private count({ files, models }: Known): Promise<Ledger> {
    return this.inTurn(async () => {
      const { value: old, models: oldModels } = this.ledger ?? {};
      if (old && sameJson(models, oldModels) && (await old.update(files))) return old;
      if (old) this.replacements += 1 + old.rewrites;
      this.ledger = undefined;
      const ledger = new (await import('./ledger.ts')).Ledger(this.session, models);
      await ledger.update(files);
      for (const origin of await this.onDisk.originsOf(files)) await ledger.addOrigin(origin);
      this.ledger = { value: ledger, models };
      return ledger;
    });
  }

  /** A session that has moved, or was rewound into a new file, has several. They are shown in the order of their ends. */
  private async partsOf(files: SessionFile[], ledger: Ledger | null): Promise<FilePart[]> {
    const timed: (FilePart & { lastMs: number })[] = [];
    for (const file of files) {
      const transcript = await openTranscript(file, ledger?.endOf(file.path));
      const part = { file, number: 0, transcript, copiedUntilMs: -Infinity };
      timed.push({ ...part, lastMs: files.length > 1 ? await this.lastMsOf(file, part) : 0 });
    }
    timed.sort((a, b) => a.lastMs - b.lastMs || compareText(a.file.path, b.file.path));
    return timed.map((part, number) => ({
      ...part,
      number,
      copiedUntilMs: timed[number - 1]?.lastMs ?? -Infinity,
    }));
  }

  private async lastMsOf({ path, stamp }: SessionFile, part: Part): Promise<number> {
    const known = this.lastTimes.get(path);
    if (known?.stamp === stamp) return known.ms;
    const { drafts } = await readBefore([part], END, LAST_ENTRIES);
    // One in which nothing has been said yet is the newest.
    const ms = drafts.findLast((draft) => draft.ms !== null)?.ms ?? Number.MAX_VALUE;
    this.lastTimes.set(path, { stamp, ms });
    return ms;
  }

  /** For a subagent that has no file of its own. */
  private async sidechainsOf(agent: string | null, ledger: Ledger | null): Promise<FilePart[]> {
    if (agent === null || !ledger) return [];
    const subagent = subagentsOf(ledger.facts).byId.get(agent);
    if (!subagent)
      throw new Error(`the session has no subagent with the id ${JSON.stringify(summary(agent))}`);
    const { file, firstPlace, lastRecord } = subagent.conversation ?? {};
    if (!file?.part) return [];
    const log = await openTranscript({ ...file, agent: null }, ledger.endOf(file.path));
    const transcript = sidechainOf(log, file.part, firstPlace?.offset ?? 0, lastRecord?.offset ?? Infinity);
    return [{ file, number: 0, transcript, copiedUntilMs: -Infinity }];
  }
}
