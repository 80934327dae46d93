import { existsSync } from 'node:fs';
import { orUnknown, system } from '../../os/processes.ts';
import type { SessionProcess, Sighting } from '../../status/evidence.ts';
import { readText } from '../../tail/file.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { faultOf } from '../../tail/load.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { type ClaudePaths, projectFolderOf } from './layout.ts';
import { isRegistryFile, parseRegistryEntry, type RegistryEntry } from './registry-entry.ts';
import { Teams } from './teams.ts';

const MAX_ENTRY_BYTES = 2 ** 20;
const RANK = { alive: 2, uncheckable: 1, dead: 0 };

/** Whether the process that wrote an entry still runs. */
async function stateOf({ pid, procStart, pidDomain }: RegistryEntry): Promise<SessionProcess['state']> {
  const found = await orUnknown(system.one(pid).then((running) => ({ running })));
  const start = found?.running?.startKey;
  // No other machine or namespace has the same pid started in the same tick.
  if (start !== undefined && start === procStart?.trim().replace(/\s+/g, ' ')) return 'alive';
  if (!found || (pidDomain && !system.sharesPids(pidDomain))) return 'uncheckable';
  if (start === undefined) return 'dead';
  if (procStart === null) return 'alive';
  // One system counts ticks, and another gives a date.
  return /[a-z]/i.test(procStart) === /[a-z]/i.test(start) ? 'dead' : 'uncheckable';
}

const ranksOf = ({ process, stated }: Sighting): number[] => [
  RANK[process?.state ?? 'dead'],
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
  readonly folder: string;
  problems: string[] = [];
  private readonly teams: Teams;
  private sessions = new Map<string, Sighting>();
  private entries = new Map<string, RegistryEntry>();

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

  async look({ table, hasChanged }: Look): Promise<Seen> {
    if (hasChanged) this.read();
    const sessions = new Map<string, Sighting>();
    for (const entry of [...this.entries.values(), ...(await this.teams.teammates(table))]) {
      const { session, pid, isLeads, cwd, startedMs, stated, lead } = entry;
      const state = await stateOf(entry);
      // A teammate may outlive its lead, and then only its records tell.
      if (isLeads && (state === 'dead' || sessions.has(session))) continue;
      const sighting = { cwd, stated, lead, process: { state, pid: isLeads ? null : pid, startedMs } };
      const rival = sessions.get(session);
      if (!rival || outranks(sighting, rival)) sessions.set(session, sighting);
    }
    this.sessions = sessions;
    return { isComplete: existsSync(this.folder), clients: [], sessions };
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
