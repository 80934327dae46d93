import { crc32 } from 'node:zlib';
import type { BadRecord } from '../../formats/json.ts';
import { groupBy } from '../../model/collections.ts';
import type { Document, Fact } from '../../model/facts.ts';
import type { SessionFile } from '../../model/files.ts';
import type { Finding } from '../../search/findings.ts';
import type { DocumentStore } from '../provider.ts';
import { ask } from './driver/channel.ts';
import { beyondRows, type Counts } from './counters.ts';
import { refOf } from './layout.ts';
import { offsetAt, positionAt } from './message.ts';
import type { Page } from './driver/transcript.ts';

/** A session that was written to this lately is read ahead of history. */
const LIVE_MS = 60_000;
/** Where a client writes no events, the messages that can still change are taken to be among the last few. */
const OPEN_MESSAGES = 3;

const isHistory = ({ modifiedMs }: SessionFile): boolean => Date.now() - modifiedMs > LIVE_MS;

const countedIn = ({ messages }: Page): (Counts | null)[] => messages.map(([, , counted]) => counted);

/** All pages as one. It has the first one's last event, so that what changed in between is read again. */
async function readWhole(file: SessionFile, usageOnly: boolean): Promise<Page | null> {
  const { database, id } = refOf(file.path);
  const read = (from: number) => ask('transcript', database, { id, from, usageOnly }, isHistory(file));
  const whole = await read(0);
  while (whole && whole.messages.length < whole.count) {
    const page = await read(whole.messages.length);
    if (!page?.messages.length) break;
    whole.messages.push(...page.messages);
  }
  whole?.header.push(...beyondRows(id, whole, countedIn(whole)));
  return whole;
}

const factsOf = ({ header, messages }: Page): Fact[] => [
  ...header,
  ...messages.flatMap(([, facts]) => facts),
];
const checksum = (fact: Fact): number => crc32(JSON.stringify(fact));

/** Reads only the messages that have changed, and sends only the facts that they have gained. */
class Follower {
  /** Checksums of the facts that have been sent: of the session's row, and then of each message. */
  private sent: number[][] = [];
  private counted: (Counts | null)[] = [];
  private stamp: string | null = null;
  private lastEvent = -1;
  private reading: Promise<unknown> = Promise.resolve();

  /** One at a time, since each builds on the one before. */
  readonly read = (file: SessionFile): Promise<Document | null> => {
    const document = this.reading.then(() => this.readNext(file));
    this.reading = document.catch(() => {});
    return document;
  };

  private async readNext(file: SessionFile): Promise<Document | null> {
    if (file.stamp === this.stamp) return null;
    const follows = this.stamp !== null;
    this.stamp = null;
    const added = follows ? await this.readAdded(file) : null;
    const whole = added ? null : await readWhole(file, false);
    if (!added && !whole) return null;
    this.stamp = file.stamp;
    if (!whole) return added?.length ? { kind: 'facts', facts: added, isAddition: true } : null;
    this.sent = [whole.header, ...whole.messages.map(([, facts]) => facts)].map((facts) =>
      facts.map(checksum),
    );
    this.counted = countedIn(whole);
    this.lastEvent = whole.lastEvent;
    return { kind: 'facts', facts: factsOf(whole) };
  }

  /** Null if a fact that was sent no longer holds, as after an undo or a new title, or if too much is new. */
  private async readAdded(file: SessionFile): Promise<Fact[] | null> {
    const { database, id } = refOf(file.path);
    const known = this.sent.length - 1;
    const from = Math.max(0, known - OPEN_MESSAGES);
    const page = await ask('transcript', database, { id, from, afterEvent: this.lastEvent });
    if (!page || page.count < known) return null;
    for (const [position, , counted] of page.messages) this.counted[position] = counted;
    page.header.push(...beyondRows(id, page, this.counted));
    const added: Fact[] = [];
    for (const [position, facts] of [[-1, page.header] as const, ...page.messages]) {
      const before = new Set(this.sent[position + 1]);
      const now = facts.map(checksum);
      if (![...before].every((sum) => now.includes(sum))) return null;
      added.push(...facts.filter((_, index) => !before.has(now[index] as number)));
      this.sent[position + 1] = now;
    }
    this.lastEvent = page.lastEvent;
    return Object.keys(this.sent).length === page.count + 1 ? added : null;
  }
}

export const transcript: DocumentStore = {
  async read(file, usageOnly = false) {
    const whole = await readWhole(file, usageOnly);
    return whole && { kind: 'facts', facts: factsOf(whole) };
  },
  async usageOf(files) {
    const documents = new Map<SessionFile, Document>();
    for (const [database, some] of groupBy(files, ({ path }) => refOf(path).database)) {
      const ids = some.map(({ path }) => refOf(path).id);
      const pages = await ask('usagePages', database, ids, true).catch(() => []);
      for (const [at, file] of some.entries()) {
        const page = pages[at];
        if (!page) continue;
        page.header.push(...beyondRows(refOf(file.path).id, page, countedIn(page)));
        documents.set(file, { kind: 'facts', facts: factsOf(page) });
      }
    }
    return documents;
  },
  follower: () => new Follower().read,
  promptTexts: ({ path }) => ask('promptTexts', refOf(path).database, refOf(path).id, true),
  async *said({ path }, offset = 0) {
    const { database, id } = refOf(path);
    for (let from = Math.max(0, positionAt(offset)); ;) {
      const messages = await ask('said', database, { id, from }, true);
      if (messages.length === 0) return;
      from += messages.length;
      yield messages.flat();
    }
  },
  async search(files, sought) {
    const results = new Map<SessionFile, Finding[] | BadRecord>();
    for (const [database, some] of groupBy(files, ({ path }) => refOf(path).database)) {
      const sessions = some.map(({ path, agent }) => ({ id: refOf(path).id, isSubagent: agent !== null }));
      const found = await ask('search', database, { sessions, sought }, true).catch(
        (error: BadRecord) => error,
      );
      for (const [at, file] of some.entries())
        results.set(file, Array.isArray(found) ? (found[at] ?? []) : found);
    }
    return results;
  },
  endOf: async ({ path }) => offsetAt(await ask('messageCount', refOf(path).database, refOf(path).id, true)),
};

export const agentMeta: DocumentStore = {
  read: (file) => ask('agentMeta', refOf(file.path).database, refOf(file.path).id, isHistory(file)),
};
