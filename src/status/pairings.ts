import { entryOf } from '../model/collections.ts';
import { sameJson } from '../model/patch.ts';
import type { Client, Opening, SessionProcess, Sighting } from './evidence.ts';
import { folderKey } from './folder-key.ts';
import { type Candidate, type Pair, pair, type SessionOpening } from './pair.ts';

/** Linux moves a terminal's access time only every eight seconds, and a prompt is written after it has been routed. */
const KEY_SLACK_MS = 12_000;
const CLOSE_STARTS_MS = 1000;
const MAX_GONE_CLIENTS = 50;
const MAX_REMEMBERED = 200;

/** A session that no registry gives a process. */
export interface Unpaired {
  id: string;
  provider: string | null;
  sighting: Sighting;
  /** Those that its records tell of. */
  openings: Opening[];
  lastMs: number;
  /** The pids of the clients that run a command of its open calls. */
  runBy: number[];
}

export interface Paired {
  process: SessionProcess;
  /** The clients whose commands may be the session's. */
  hosts: Client[];
  /** The clients whose pane may show it. */
  terminals: Client[];
}

/** One product in one folder. */
interface Group {
  clients: Client[];
  sessions: Unpaired[];
}

/** The clients that may show a session, with a null if it may as well be none, and those that may have run it last. */
interface Match {
  shownBy: (Client | null)[];
  ranBy: Client[];
}

const isSame = (known: Candidate | null, client: Client): boolean =>
  known?.pid === client.pid && known.goneMs === Infinity;

function openingsOf({ id, sighting: { openings: told }, openings }: Unpaired): SessionOpening[] {
  if (!told) return [];
  // A log says more of a prompt than its record does, but it comes later.
  const unlogged = openings.filter(({ ms }) => !told.some((each) => each.run && each.ms >= ms));
  const last = told.at(-1);
  // A client that resumed it need not be the one that had it before.
  const pidAt = (ms: number): number | undefined =>
    last?.kind === 'resume' && ms < last.ms ? undefined : last?.pid;
  const all = [...told, ...unlogged.map((each) => ({ ...each, pid: pidAt(each.ms) }))];
  return all.map((each) => ({ ...each, session: id }));
}

/** The clients of its product that started last before it was first opened. */
function startedJustBefore(clients: Client[], { provider, sighting }: Unpaired): Client[] {
  const openedMs = sighting.openings?.[0]?.ms ?? -Infinity;
  const earlier = clients.filter(
    (each) => each.provider === provider && each.cwd && each.startedMs <= openedMs,
  );
  const lastMs = Math.max(...earlier.map(({ startedMs }) => startedMs));
  return earlier.filter(({ startedMs }) => startedMs > lastMs - CLOSE_STARTS_MS);
}

/** What is remembered of one product in one folder, for as long as a client runs there. */
class Folder {
  private candidates: Candidate[] = [];
  /** What has shown a session to be a client's, where the order of events left a doubt. */
  private proofs: SessionOpening[] = [];
  private starts: SessionOpening[] = [];
  private last = { input: '', pairs: pair([], []) };

  pair({ clients, sessions }: Group, nowMs: number): Map<string, Pair> {
    const told = this.withDeleted(sessions);
    this.remember(clients, told, nowMs);
    do this.deal(told, sessions);
    while (this.findProof(sessions, nowMs));
    return this.last.pairs;
  }

  /** A client may delete the file of another's session that has had no prompt. That one has come up all the same. */
  private withDeleted(sessions: Unpaired[]): SessionOpening[] {
    const deleted = this.starts.filter(({ session }) => !sessions.some(({ id }) => id === session));
    const told = sessions.flatMap(openingsOf);
    told.push(...deleted.map((start) => ({ ...start, kind: 'launch' }) as const));
    this.starts = told.filter(({ kind }) => kind === 'start' || kind === 'launch').slice(0, MAX_REMEMBERED);
    return told;
  }

  /** Dealing is slow, so it is done only for a new input. A write after the newest opening is no news. */
  private deal(told: SessionOpening[], sessions: Unpaired[]): void {
    const newestMs = told.reduce((ms, opening) => Math.max(ms, opening.ms), 0);
    const writtenMsOf = (session: string): number | undefined => {
      const found = sessions.find(({ id }) => id === session);
      const goesOnUnseen = found?.sighting.holder ?? found?.sighting.openings?.some(({ run }) => run);
      return found && !goesOnUnseen ? Math.min(found.lastMs, newestMs + 1) : undefined;
    };
    const openings = [...told, ...this.proofs].map((each) => ({
      ...each,
      writtenMs: writtenMsOf(each.session),
    }));
    const input = JSON.stringify([this.candidates, openings]);
    if (input !== this.last.input) this.last = { input, pairs: pair(this.candidates, openings) };
  }

  /** Of the clients that may show a session, the only one that runs its command does. Returns whether that is news. */
  private findProof(sessions: Unpaired[], nowMs: number): boolean {
    for (const { id, runBy } of sessions) {
      const possible = [...(this.last.pairs.get(id)?.shownBy ?? [])];
      const [pid, another] = runBy.filter((each) => possible.some((client) => client?.pid === each));
      const isNew = !this.proofs.some((proof) => proof.pid === pid && proof.session === id);
      if (possible.length < 2 || !pid || another || !isNew) continue;
      this.proofs.push({ session: id, ms: nowMs, kind: 'prompt', pid });
      return true;
    }
    return false;
  }

  private remember(clients: Client[], openings: Opening[], nowMs: number): void {
    const gone = this.candidates
      // A launcher looks like a client until it has a child.
      .filter((known) => !clients.some((client) => isSame(known, client) || client.parent === known.pid))
      .map((known) => ({ ...known, goneMs: Math.min(known.goneMs, nowMs) }));
    const running = clients.map((client): Candidate => {
      const { pid, startedMs, role, named, resumes, typedMs } = client;
      const before = this.candidates.find((each) => isSame(each, client))?.noKeysAt ?? [];
      // A record may be read before the keys that led to it are seen. So what follows the last input is judged anew.
      const known = before.filter((ms) => ms < (typedMs ?? 0));
      const unkeyed = openings.flatMap(({ ms }) => (ms > (typedMs ?? 0) + KEY_SLACK_MS ? ms : []));
      const hasKeys = typedMs !== null && role === 'terminal';
      const noKeysAt = hasKeys ? [...new Set([...known, ...unkeyed])].slice(-MAX_REMEMBERED) : null;
      return { pid, startedMs, role, named, resumes, goneMs: Infinity, noKeysAt };
    });
    this.candidates = [...gone.slice(-MAX_GONE_CLIENTS), ...running];
    this.proofs = this.proofs.filter(({ pid }) => this.candidates.some((known) => known.pid === pid));
  }
}

/** The folders in which a session's client may run. It may have been resumed from another, or not tell its own. */
function foldersOf(session: Unpaired, clients: Client[]): (string | null)[] {
  const { id, sighting } = session;
  const own = clients.findLast(
    ({ pid, named }) => named === id || sighting.openings?.some((opening) => opening.pid === pid),
  );
  if (own) return [own.cwd];
  if (sighting.cwd) return [sighting.cwd];
  return [...new Set(startedJustBefore(clients, session).map(({ cwd }) => cwd))];
}

/** The clients and sessions of each product in each folder. */
function byFolder(clients: Client[], sessions: Unpaired[]): Map<string, Group> {
  const groups = new Map<string, Group>();
  const groupOf = (provider: string | null, cwd: string | null): Group =>
    entryOf(groups, `${provider}\0${cwd && folderKey(cwd)}`, () => ({ clients: [], sessions: [] }));
  for (const client of clients) groupOf(client.provider, client.cwd).clients.push(client);
  for (const session of sessions)
    for (const cwd of foldersOf(session, clients)) groupOf(session.provider, cwd).sessions.push(session);
  return groups;
}

/** The running clients for a folder's pair. A session that none there may show is not that folder's to doubt. */
function matchOf({ shownBy, ranBy }: Pair, clients: Client[]): Match {
  const running = (candidates: Set<Candidate | null>): (Client | null)[] =>
    [...candidates].map((known) => clients.find((client) => isSame(known, client)) ?? null);
  const mayShow = running(shownBy);
  return {
    shownBy: mayShow.some(Boolean) ? mayShow : [],
    ranBy: running(ranBy).filter((each) => each !== null),
  };
}

/** A session's process, from what each of its folders has found. Undefined if no client has it. */
function pairedOf({ sighting }: Unpaired, matches: Match[], clients: Client[]): Paired | undefined {
  const { holder, openings = [] } = sighting;
  const mayShow = matches.flatMap(({ shownBy }) => shownBy);
  const terminals = mayShow.filter((client) => client !== null);
  const holders = clients.filter(({ pid }) => pid === holder?.pid);
  const lastRanIt = matches.flatMap(({ ranBy }) => ranBy);
  const hosts = [holders, terminals, lastRanIt].find((some) => some.length > 0);
  const isOnlyLaunch = openings.length > 0 && openings.every(({ kind }) => kind === 'launch');
  if (!hosts || (isOnlyLaunch && terminals.every(({ role }) => role === 'server'))) return undefined;
  const own = mayShow.length === 1 && terminals[0]?.role !== 'server' ? terminals[0] : undefined;
  const process: SessionProcess = {
    state: 'alive',
    pid: own?.pid ?? null,
    startedMs: Math.min(...hosts.map(({ startedMs }) => startedMs)),
    isLeft: terminals.length === 0 && (holder?.lingers ?? true),
    isStopped: hosts.every(({ isStopped }) => isStopped),
  };
  return { process, hosts, terminals };
}

/** Says which process has each session that no registry tells of. */
export class Pairings {
  private folders = new Map<string, Folder>();
  private paired = new Map<string, Paired>();

  of(session: string): Paired | undefined {
    return this.paired.get(session);
  }

  /** Returns the sessions for which something has changed. */
  update(clients: Client[], sessions: Unpaired[], nowMs: number): string[] {
    const folders = new Map<string, Folder>();
    const matches = new Map<string, Match[]>();
    for (const [key, group] of byFolder(clients, sessions)) {
      const folder = this.folders.get(key) ?? new Folder();
      if (group.clients.length > 0) folders.set(key, folder);
      for (const [id, each] of folder.pair(group, nowMs))
        entryOf(matches, id, () => []).push(matchOf(each, group.clients));
    }
    this.folders = folders;

    const before = this.paired;
    this.paired = new Map();
    for (const session of sessions) {
      const paired = pairedOf(session, matches.get(session.id) ?? [], clients);
      if (paired) this.paired.set(session.id, paired);
    }
    const ids = new Set([...before.keys(), ...this.paired.keys()]);
    return [...ids].filter((id) => !sameJson(before.get(id), this.paired.get(id)));
  }
}
