import { existsSync } from 'node:fs';
import { orUnknown, system } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import type { SessionProcess, Sighting } from '../../status/evidence.ts';
import { readText } from '../../tail/file.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { faultOf } from '../../tail/load.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { type ClaudePaths, projectFolderOf } from './layout.ts';
import { isRegistryFile, parseRegistryEntry, type RegistryEntry } from './registry-entry.ts';
import { Teams } from './teams.ts';
import { isClient, unregistered } from './unregistered.ts';

const MAX_ENTRY_BYTES = 2 ** 20;
const RANK = { alive: 2, uncheckable: 1, dead: 0 };
/** Of two terminals that show one session, the one that needs the user counts. */
const URGENCY = { waiting: 2, busy: 1, idle: 0 };

const alive = ({ pid, isStopped }: Process) => ({ state: 'alive', pid, isStopped }) as const;

/** Whether the process that wrote an entry still runs, and under which of our pids. */
async function processOf(
  { pid, procStart, pidDomain }: RegistryEntry,
  table: Look['table'],
): Promise<Omit<SessionProcess, 'startedMs'>> {
  const found = await orUnknown(system.one(pid).then((running) => ({ running })));
  const running = found?.running;
  // No other machine or namespace has the same pid started in the same tick.
  if (running && running.startKey === procStart?.trim().replace(/\s+/g, ' ')) return alive(running);
  if (!found) return { state: 'uncheckable', pid };
  if (pidDomain && !system.sharesPids(pidDomain)) {
    // A host sees the processes of its containers, under other pids.
    const all = (await orUnknown(table()))?.all ?? [];
    const [same, another] = all.filter((each) => each.startKey === procStart && isClient(each));
    const inside = same && !another && (await orUnknown(system.one(same.pid)));
    return inside ? alive(inside) : { state: 'uncheckable', pid };
  }
  if (!running) return { state: 'dead', pid };
  if (procStart === null) return alive(running);
  // One system counts ticks, and another gives a date.
  return {
    state: /[a-z]/i.test(procStart) === /[a-z]/i.test(running.startKey) ? 'dead' : 'uncheckable',
    pid,
  };
}

const ranksOf = ({ process, stated }: Sighting): number[] => [
  RANK[process?.state ?? 'dead'],
  Number(!process?.isStopped),
  URGENCY[stated?.status ?? 'idle'],
  stated?.sinceMs ?? 0,
  process?.pid ?? 0,
];

const outranks = (a: Sighting, b: Sighting): boolean =>
  (ranksOf(a)
    .map((rank, at) => rank - (ranksOf(b)[at] ?? 0))
    .find(Boolean) ?? 0) > 0;

/** The pid registry: which sessions have a process, and what each says it is doing. */
export class Registry implements Processes {
  readonly provider = 'claude';
  readonly seesElsewhere = true;
  readonly folder: string;
  problems: string[] = [];
  isOwn?: Processes['isOwn'];
  private readonly teams: Teams;
  private sessions = new Map<string, Sighting>();
  private entries = new Map<string, RegistryEntry>();
  private starting = new Map<string, Sighting>();
  /** The running processes that have had an entry. A client takes its own away before it exits. */
  private registered = new Set<number>();
  /** The entries whose process was seen to run. One of a container that is seen no more has gone. */
  private readonly seenAlive = new Set<string>();

  constructor(
    private readonly paths: ClaudePaths,
    private readonly lister: FolderLister,
  ) {
    this.folder = `${paths.root}/sessions`;
    this.teams = new Teams(paths, lister);
  }

  get files(): string[] {
    return [...this.entries]
      .filter(([, { session }]) => this.sessions.get(session)?.process?.state !== 'dead')
      .map(([name]) => `${this.folder}/${name}`);
  }

  /** A live session may have been resumed from another folder, or have one whose name was cut short. */
  placesOf(session: string, isFound: boolean): string[] {
    const { cwd, process } = this.sessions.get(session) ?? {};
    if (!cwd || session.includes('/')) return [];
    const placeIn = (project: string): string => `${this.paths.projects}/${project}/${session}`;
    const exists = (place: string): boolean => existsSync(`${place}.jsonl`);
    const likely = placeIn(projectFolderOf(cwd));
    const expected = [likely, `${this.paths.root}/tasks/${session}`];
    if (isFound || process?.state !== 'alive' || exists(likely)) return expected;
    const all = this.lister.list(this.paths.projects).map(({ name }) => placeIn(name));
    return [...expected, ...all.filter(exists)];
  }

  async look({ table, hasChanged, isSearch }: Look): Promise<Seen> {
    if (hasChanged) this.read();
    const sessions = new Map<string, Sighting>();
    for (const entry of [...this.entries.values(), ...(await this.teams.teammates(table))]) {
      const { session, isLeads, cwd, startedMs, stated, lead, attachArgs } = entry;
      const process = { ...(await this.processOf(entry, table)), startedMs };
      // A teammate may outlive its lead, and then only its records tell.
      if (isLeads && (process.state === 'dead' || sessions.has(session))) continue;
      const sighting = {
        cwd,
        stated,
        lead,
        attachArgs,
        process: isLeads ? { ...process, pid: null } : process,
      };
      const rival = sessions.get(session);
      if (!rival || outranks(sighting, rival)) sessions.set(session, sighting);
    }
    this.sessions = sessions;
    const isComplete = existsSync(this.folder);
    // A change of status does not wait for the process table.
    if (isComplete && (isSearch || (this.starting.size > 0 && !hasChanged)))
      await orUnknown(this.findStarting(table));
    const starting = [...this.starting].filter(([, { process }]) => !this.registered.has(process?.pid ?? 0));
    return { isComplete, clients: [], sessions: new Map([...starting, ...sessions]) };
  }

  private async processOf(entry: RegistryEntry, table: Look['table']): ReturnType<typeof processOf> {
    const process = await processOf(entry, table);
    const key = `${entry.pidDomain} ${entry.pid} ${entry.procStart}`;
    if (process.state === 'alive' && process.pid) this.registered.add(process.pid);
    if (process.state === 'alive' && process.pid !== entry.pid) this.seenAlive.add(key);
    return process.state === 'uncheckable' && this.seenAlive.has(key)
      ? { ...process, state: 'dead' }
      : process;
  }

  private async findStarting(look: Look['table']): Promise<void> {
    const table = await look();
    this.registered = new Set(table.all.flatMap(({ pid }) => (this.registered.has(pid) ? pid : [])));
    const isRegistered = (pid: number): boolean =>
      this.registered.has(pid) || existsSync(`${this.folder}/${pid}.json`);
    this.starting = await unregistered(table, isRegistered, this.isOwn);
  }

  private read(): void {
    const entries = new Map<string, RegistryEntry>();
    this.problems = [];
    for (const { name } of this.lister.list(this.folder)) {
      const entry = isRegistryFile(name) && this.readEntry(name);
      if (entry) entries.set(name, entry);
    }
    this.entries = entries;
  }

  private readEntry(name: string): RegistryEntry | null | undefined {
    const path = `${this.folder}/${name}`;
    const known = this.entries.get(name);
    let text: string | null = null;
    try {
      text = readText(path, MAX_ENTRY_BYTES);
      return text === null ? null : parseRegistryEntry(text);
    } catch (error) {
      // An entry is rewritten in place, so one that was whole and is empty or broken now is most likely half written.
      const cause = faultOf(error);
      if (!known && text !== '') this.problems.push(`${path}: ${cause}`);
      return known;
    }
  }
}
