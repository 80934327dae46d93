import { badRecordCause } from '../../formats/json.ts';
import { plainText } from '../../formats/text.ts';
import { entryOf } from '../../model/collections.ts';
import type { SessionFile } from '../../model/files.ts';
import { stampOfDatabase } from '../../sqlite/stamp.ts';
import { ask } from './driver/channel.ts';
import { metaPathOf, pathOf } from './layout.ts';
import type { EventMark, ListedSession } from './driver/sessions.ts';

/** A commit shows a moment after its last write to the WAL, and with no sign. So a database is asked again after these delays. */
const RECHECK_MS = [50, 1000];
/** After a failure. It doubles each time, so that a database that stays broken costs next to nothing. */
const FIRST_RETRY_MS = 2500;
const MAX_RETRY_MS = 600_000;
/** Deeper than any client goes, and an end to a circle of parents. */
const MAX_NESTING = 32;

/** The sessions of one database as they were last read. A root is a session of the user's; the others are its subagents. */
export class SessionList {
  readonly byId = new Map<string, ListedSession>();
  /** Each root with all that descend from it, itself first. */
  readonly families = new Map<string, ListedSession[]>();
  problems: string[] = [];
  /** When it has to be asked again although its files are unchanged, by `performance.now()`. */
  dueMs = Infinity;
  stamp = '';
  private changedMs = -Infinity;
  private failures = 0;
  private mark: EventMark | null = null;
  /** How many of its rows are no usable session. */
  private unlisted = 0;

  constructor(readonly database: string) {}

  get isStale(): boolean {
    return performance.now() >= this.dueMs || stampOfDatabase(this.database) !== this.stamp;
  }

  /** Whether a commit may have come to light since it was last asked. */
  get isUnsettled(): boolean {
    return this.failures === 0 && this.dueMs < Infinity;
  }

  /** Returns the roots that have changed. If the database cannot be read, its sessions stay as they were. */
  async update(running: string[]): Promise<string[]> {
    const stamp = stampOfDatabase(this.database);
    const nowMs = performance.now();
    if (stamp !== this.stamp) this.changedMs = nowMs;
    this.stamp = stamp;
    const changed = new Set<string>();
    try {
      if (!(await this.read(running, changed))) await this.read(running, changed);
      this.failures = 0;
      this.dueMs = RECHECK_MS.map((ms) => this.changedMs + ms).find((ms) => ms > nowMs) ?? Infinity;
    } catch (error) {
      this.problems = [plainText(`${this.database}: ${badRecordCause(error)}`)];
      this.dueMs = performance.now() + Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** this.failures++);
    }
    return [...changed];
  }

  rootOf(id: string): string {
    let root = id;
    for (let depth = 0; depth < MAX_NESTING; depth++) {
      const parent = this.byId.get(root)?.parent;
      if (!parent || !this.byId.has(parent)) return root;
      root = parent;
    }
    return id;
  }

  filesOf(root: string): SessionFile[] {
    return (this.families.get(root) ?? []).flatMap(({ id, createdMs, modifiedMs, stamp }): SessionFile[] => {
      const ref = { database: this.database, id };
      const agent = id === root ? null : id;
      const file = {
        provider: 'opencode',
        session: root,
        agent,
        run: null,
        size: 0,
        bornMs: createdMs,
        modifiedMs,
        stamp,
      };
      const transcript = { ...file, kind: 'whole_transcript', path: pathOf(ref) } as const;
      return agent ? [transcript, { ...file, kind: 'agent_meta', path: metaPathOf(ref) }] : [transcript];
    });
  }

  /** False if sessions have come or gone unnoticed, so that the next reading has to be of all. */
  private async read(running: string[], changed: Set<string>): Promise<boolean> {
    const listing = await ask('sessions', this.database, { since: this.mark, running });
    const listed = new Set(listing.sessions.map(({ id }) => id));
    const gone = listing.isWhole ? [...this.byId.keys()].filter((id) => !listed.has(id)) : [];
    for (const id of gone) changed.add(this.rootOf(id));
    for (const id of gone) this.byId.delete(id);
    const fresh = listing.sessions.filter(({ id, stamp }) => stamp !== this.byId.get(id)?.stamp);
    const isRegrouped =
      gone.length > 0 || fresh.some(({ id, parent }) => this.byId.get(id)?.parent !== parent);
    for (const session of fresh)
      this.byId.set(session.id, Object.assign(this.byId.get(session.id) ?? {}, session));
    if (isRegrouped) this.regroup();
    for (const { id } of fresh) changed.add(this.rootOf(id));

    if (listing.isWhole) this.unlisted = listing.count - this.byId.size;
    this.mark = listing.count === this.byId.size + this.unlisted ? listing.mark : null;
    const newer = listing.unknownTables.join(' and ');
    this.problems = [
      ...(newer
        ? [
            `has tables in a form that this version cannot read (${newer}): their sessions and usage are left out`,
          ]
        : []),
      ...(this.unlisted > 0 ? [`${this.unlisted} of its sessions have no usable id`] : []),
    ].map((problem) => plainText(`${this.database}: ${problem}`));
    return this.mark !== null;
  }

  private regroup(): void {
    this.families.clear();
    for (const session of this.byId.values()) {
      const root = this.rootOf(session.id);
      entryOf(this.families, root, () => [])[root === session.id ? 'unshift' : 'push'](session);
    }
  }
}
