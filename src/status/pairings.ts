import { entryOf } from '../model/collections.ts';
import { sameJson } from '../model/patch.ts';
import type { Client, Opening, SessionProcess, Sighting } from './evidence.ts';
import { type Candidate, pair, type SessionOpening } from './pair.ts';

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

function openingsOf({ id, sighting: { openings: told }, openings }: Unpaired): SessionOpening[] {
  if (!told) return [];
  // A log says more of a prompt than its record does, but it comes later.
  const unlogged = openings.filter(({ ms }) => !told.some((each) => each.run && each.ms >= ms));
  const pid = told.at(-1)?.pid;
  return [...told, ...unlogged.map((each) => ({ ...each, pid }))].map((each) => ({ ...each, session: id }));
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

  pair(clients: Client[], sessions: Unpaired[], nowMs: number): ReturnType<typeof pair> {
    const told = sessions.flatMap(openingsOf);
    // A client may delete the file of another's session that has had no prompt. That one has come up all the same.
    const deleted = this.starts.filter(({ session }) => !sessions.some(({ id }) => id === session));
    told.push(...deleted.map((start) => ({ ...start, kind: 'launch' }) as const));
    this.starts = told.filter(({ kind }) => kind === 'start' || kind === 'launch').slice(0, MAX_REMEMBERED);
    this.remember(clients, told, nowMs);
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
    for (const { id, runBy } of sessions) {
      const possible = [...(this.last.pairs.get(id)?.shownBy ?? [])];
      const [pid, another] = runBy.filter((each) => possible.some((client) => client?.pid === each));
      const isNew = !this.proofs.some((proof) => proof.pid === pid && proof.session === id);
      if (possible.length < 2 || !pid || another || !isNew) continue;
      this.proofs.push({ session: id, ms: nowMs, kind: 'prompt', pid });
      return this.pair(clients, sessions, nowMs);
    }
    return this.last.pairs;
  }

  private remember(clients: Client[], openings: Opening[], nowMs: number): void {
    const isSame = (a: Candidate, b: Client): boolean => a.pid === b.pid && a.goneMs === Infinity;
    const gone = this.candidates
      // A launcher looks like a client until it has a child.
      .filter((known) => !clients.some((client) => isSame(known, client) || client.parent === known.pid))
      .map((known) => ({ ...known, goneMs: Math.min(known.goneMs, nowMs) }));
    const running = clients.map((client): Candidate => {
      const { pid, startedMs, role, named, resumes, typedMs } = client;
      const known = this.candidates.find((each) => isSame(each, client))?.noKeysAt ?? [];
      const unkeyed = openings.flatMap(({ ms }) => (ms > (typedMs ?? 0) + KEY_SLACK_MS ? ms : []));
      const hasKeys = typedMs !== null && role === 'terminal';
      const noKeysAt = hasKeys ? [...new Set([...known, ...unkeyed])].slice(-MAX_REMEMBERED) : null;
      return { pid, startedMs, role, named, resumes, goneMs: Infinity, noKeysAt };
    });
    this.candidates = [...gone.slice(-MAX_GONE_CLIENTS), ...running];
    this.proofs = this.proofs.filter(({ pid }) => this.candidates.some((known) => known.pid === pid));
  }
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
    const groups = new Map<string, { clients: Client[]; sessions: Unpaired[] }>();
    const keyOf = (provider: string | null, cwd: string | null): string => `${provider}\0${cwd}`;
    const groupOf = (key: string) => entryOf(groups, key, () => ({ clients: [], sessions: [] }));
    for (const client of clients) groupOf(keyOf(client.provider, client.cwd)).clients.push(client);
    for (const session of sessions) {
      const { id, provider, sighting } = session;
      const isOwn = ({ pid, named }: Client): boolean =>
        named === id || (sighting.openings ?? []).some((opening) => opening.pid === pid);
      // A session may be resumed from another folder, and one that has had no prompt may not tell its own.
      const own = clients.findLast(isOwn);
      const folders = own || sighting.cwd ? [own ?? sighting] : startedJustBefore(clients, session);
      for (const key of new Set(folders.map(({ cwd }) => keyOf(provider, cwd))))
        groupOf(key).sessions.push(session);
    }

    const before = this.paired;
    const folders = new Map<string, Folder>();
    const found = new Map<string, { shownBy: (Client | null)[]; ranBy: Client[] }>();
    for (const [key, group] of groups) {
      const folder = this.folders.get(key) ?? new Folder();
      if (group.clients.length > 0) folders.set(key, folder);
      for (const [id, { shownBy, ranBy }] of folder.pair(group.clients, group.sessions, nowMs)) {
        const clientOf = (known: Candidate | null) => group.clients.find(({ pid }) => pid === known?.pid);
        const all = entryOf(found, id, () => ({ shownBy: [], ranBy: [] }));
        if ([...shownBy].some(Boolean))
          all.shownBy.push(...[...shownBy].map((each) => clientOf(each) ?? null));
        all.ranBy.push(...[...ranBy].flatMap((each) => clientOf(each) ?? []));
      }
    }
    this.folders = folders;
    this.paired = new Map();
    for (const { id, sighting } of sessions) {
      const { shownBy = [], ranBy = [] } = found.get(id) ?? {};
      const holders = clients.filter(({ pid }) => pid === sighting.holder?.pid);
      const terminals = shownBy.filter((client) => client !== null);
      const hosts = [holders, terminals, ranBy].find((some) => some.length > 0);
      const isOnlyLaunch =
        sighting.openings?.every(({ kind }) => kind === 'launch') && sighting.openings.length > 0;
      if (!hosts || (isOnlyLaunch && terminals.every(({ role }) => role === 'server'))) continue;
      const own = shownBy.length === 1 && terminals[0]?.role !== 'server' ? terminals[0] : undefined;
      const process: SessionProcess = {
        state: 'alive',
        pid: own?.pid ?? null,
        startedMs: Math.min(...hosts.map(({ startedMs }) => startedMs)),
        isLeft: terminals.length === 0 && (sighting.holder?.lingers ?? true),
        isStopped: hosts.every(({ isStopped }) => isStopped),
      };
      this.paired.set(id, { process, hosts, terminals });
    }
    const ids = new Set([...before.keys(), ...this.paired.keys()]);
    return [...ids].filter((id) => !sameJson(before.get(id), this.paired.get(id)));
  }
}
