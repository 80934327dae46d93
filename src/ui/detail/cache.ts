import { plainText } from '../../formats/text.ts';
import type { SessionDetail } from '../../model/schema/detail.ts';
import type { Session } from '../../model/schema/session.ts';
import { memoEach } from '../model/memo.ts';
import type { SessionEntry, View } from '../model/view.ts';
import type { AppApi } from '../page.ts';

/** A busy session changes many times a second, so its detail is fetched at most this often. A new prompt is fetched at once. */
const CHANGED_MS = 500;
/** Output grows, and a failed request may succeed, with no change in the state to tell of it. */
const POLL_MS = 2000;
const MAX_IN_FLIGHT = 4;
const MAX_KEPT = 16;
const MAX_REPLY_CHARS = 400;

/** A session's detail, or why there is none. Both are null until the first answer. */
export interface Fetched {
  detail: SessionDetail | null;
  problem: string | null;
}

interface Entry extends Fetched {
  attentionKey: string;
  askedMs: number;
  changed: boolean;
}

const NOTHING: Fetched = { detail: null, problem: null };

const attentionKeyOf = ({ attention, stale }: Session): string =>
  stale ? 'stale' : attention ? `${attention.kind} ${attention.since} ${attention.call_id}` : '';

/** The status can reach us before the reply's record does, so a later record counts as a new turn. */
const turnOf = (session: Session): string => `${attentionKeyOf(session)} ${session.last_record_at}`;

const showsOutput = ({ calls, background }: SessionDetail): boolean =>
  [...calls, ...background].some(({ output }) => output !== null);

/** What the NOW column says of a finished turn. */
export function replyLine(detail: SessionDetail | null): string | null {
  const said = detail?.question ?? detail?.last_reply?.text;
  return plainText(said?.slice(0, MAX_REPLY_CHARS) ?? '') || null;
}

/** One viewer's details. It has no timers: what is drawn is asked for, and what is not drawn costs nothing. */
export class DetailCache {
  private readonly entries = new Map<string, Entry>();
  private readonly replies = new Map<string, { turn: string; text: string | null; retryAtMs: number }>();
  private readonly inFlight = new Set<string>();

  constructor(private readonly app: Pick<AppApi, 'replica' | 'repaint'>) {
    app.replica.on('change', (paths) => this.markChanged(paths));
  }

  /** What is known now. If that is out of date it is fetched again, and the viewer repainted. */
  get(view: View, { id, session }: SessionEntry): Fetched {
    const entry = this.entries.get(id);
    if (entry?.attentionKey !== attentionKeyOf(session)) {
      void this.fetch(id, session);
      // The last turn's reply must not pass for this one's.
      return entry?.detail
        ? { detail: { ...entry.detail, last_prompt: null, last_reply: null, question: null }, problem: null }
        : NOTHING;
    }
    const polls = entry.detail === null || showsOutput(entry.detail);
    const maxAgeMs = entry.changed ? CHANGED_MS : polls ? POLL_MS : Infinity;
    // No timer is needed: a frame is painted every second, and calls this again.
    if (Math.abs(view.nowMs - entry.askedMs) >= maxAgeMs) void this.fetch(id, session);
    return entry;
  }

  /** The question that ends a finished turn, or else its reply's start, on one line. Fetched once for the turn; null until it has come. */
  lastReply(view: View, { id, session }: SessionEntry): string | null {
    const reply = this.replies.get(id);
    const isCurrent = reply?.turn === turnOf(session);
    if (!isCurrent || !view.isBefore(reply.retryAtMs)) void this.fetch(id, session);
    return isCurrent ? reply.text : null;
  }

  private markChanged(paths: string[] | null): void {
    for (const [id, entry] of this.entries) {
      const prefix = `/sessions/${id}/`;
      entry.changed ||= paths === null || paths.some((path) => path.startsWith(prefix));
    }
    if (paths !== null && !paths.includes('/catching_up')) return;
    // A reply that was read while history was still coming in may not be the last one.
    for (const reply of this.replies.values()) reply.retryAtMs = 0;
  }

  private async fetch(id: string, session: Session): Promise<void> {
    const { connection } = this.app.replica;
    if (!connection || this.inFlight.has(id) || this.inFlight.size >= MAX_IN_FLIGHT) return;
    const attentionKey = attentionKeyOf(session);
    const turn = turnOf(session);
    const before = this.entries.get(id);
    const entry: Entry = {
      ...NOTHING,
      attentionKey: 'none yet',
      ...before,
      askedMs: Date.now(),
      changed: false,
    };
    this.keep(id, entry);
    this.inFlight.add(id);
    const fetched = await connection.request({ op: 'detail', session: id }).then(
      (detail): Fetched => ({ detail, problem: null }),
      (error: Error): Fetched => ({ detail: null, problem: error.message }),
    );
    this.inFlight.delete(id);
    const text = replyLine(fetched.detail);
    this.replies.set(id, { turn, text, retryAtMs: fetched.problem ? Date.now() + POLL_MS : Infinity });
    Object.assign(entry, fetched, { attentionKey });
    this.app.repaint();
  }

  /** Keeps the details that were asked for last, and the replies of the sessions that are still held. */
  private keep(id: string, entry: Entry): void {
    this.entries.delete(id);
    this.entries.set(id, entry);
    for (const old of [...this.entries.keys()].slice(0, -MAX_KEPT)) this.entries.delete(old);
    const held = this.app.replica.state?.sessions ?? {};
    for (const other of this.replies.keys()) if (!(other in held)) this.replies.delete(other);
  }
}

/** The cache that all of a viewer's widgets share. */
export const detailsOf = memoEach((app: AppApi) => new DetailCache(app));
