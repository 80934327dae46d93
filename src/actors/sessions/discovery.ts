import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { busRoleOf } from '../../formats/bus/layout.ts';
import { projectFolderOf, sessionOfEntry } from '../../formats/claude/layout.ts';
import { type FoundSession, compareText, type FileRole, type SessionFile } from '../../state/files.ts';
import { GUESS_LIVE_MS } from '../../state/session/liveness.ts';
import { cutoffMs } from '../../state/since.ts';
import type { Config } from '../config.ts';
import { Recency } from './recency.ts';
import { Registry } from './registry.ts';
import { Strays } from './strays.ts';
import { type Holdings, sessionFile, Walker } from './walk.ts';

const SCAN_SLICE_MS = 8;

/** Where a session has been seen: its projects' folders, and the logs that lie apart from its own folder. */
export interface Places {
  projects: Set<string>;
  logs: Set<string>;
}

export interface Sighting extends Holdings {
  places: Places;
  modifiedMs: number;
}

export const noPlaces = (): Places => ({ projects: new Set(), logs: new Set() });

const isSession = (name: string): boolean => !name.startsWith('agent-');

const newest = (files: SessionFile[]): number =>
  files.reduce((ms, file) => Math.max(ms, file.modifiedMs), -Infinity);

/** Answers what is on disk: for one session, or for all. It remembers nothing about sessions. */
export class Discovery {
  readonly walker = new Walker();
  readonly registry: Registry;
  private readonly recency = new Recency();
  private readonly strays = new Strays();

  constructor(private readonly config: Config) {
    this.registry = new Registry(join(config.roots.claude_dir, 'sessions'), this.walker);
  }

  /** The session that a path belongs to, and where that places it. */
  placeOf(path: string): { id: string; project?: string; log?: string } | null {
    const { projects_dir } = this.config.roots;
    const role = this.roleOfLog(path);
    if (role) return { id: role.session, log: path };
    const [project, entry] = path.startsWith(`${projects_dir}/`)
      ? path.slice(projects_dir.length + 1).split('/', 2)
      : [];
    if (!entry || !isSession(entry)) return null;
    return { id: sessionOfEntry(entry), project: `${projects_dir}/${project}` };
  }

  private roleOfLog(path: string): FileRole | null {
    const { projects_dir, log_dir } = this.config.roots;
    if (dirname(path) === log_dir) return busRoleOf(basename(path));
    return dirname(dirname(path)) === projects_dir ? this.strays.roleOf(path) : null;
  }

  /** Where the transcript of a registered session is, or will be. */
  private likelyProject(id: string): string | null {
    const cwd = this.registry.bySession.get(id)?.cwd;
    return cwd && !id.includes('/') ? join(this.config.roots.projects_dir, projectFolderOf(cwd)) : null;
  }

  /** A live session may have been resumed from another folder, or have one whose name was cut short. */
  private projectsHolding(id: string): string[] {
    const { projects_dir } = this.config.roots;
    const likely = this.registry.bySession.get(id)?.process === 'alive' && this.likelyProject(id);
    const holds = (project: string): boolean => existsSync(`${project}/${id}.jsonl`);
    if (!likely || holds(likely)) return [];
    return this.walker
      .list(projects_dir)
      .map(({ name }) => join(projects_dir, name))
      .filter(holds);
  }

  look(id: string, { projects, logs: paths }: Places): Sighting {
    if (projects.size === 0) for (const project of this.projectsHolding(id)) projects.add(project);
    const likely = this.likelyProject(id) ?? [];
    const all = [...new Set([...projects].concat(likely))].map((project) =>
      this.walker.holdings(project, id),
    );
    const logs = [...paths].flatMap((path) => sessionFile(path, this.roleOfLog(path)));
    const files = [...all.flatMap((holdings) => holdings.files), ...logs];
    return {
      files,
      folders: all.flatMap((holdings) => holdings.folders),
      places: { projects, logs: new Set(logs.map((log) => log.path)) },
      modifiedMs: newest(files),
    };
  }

  /** Every session on disk. It pauses often, so that a live session is not kept waiting. */
  async scan(): Promise<{ sightings: Map<string, Sighting>; costMs: number }> {
    const { projects_dir, log_dir } = this.config.roots;
    const sightings = new Map<string, Sighting>();
    const add = (id: string, { files, folders }: Holdings): Places => {
      const sighting = sightings.get(id) ?? {
        files: [],
        folders: [],
        places: noPlaces(),
        modifiedMs: -Infinity,
      };
      sightings.set(id, sighting);
      sighting.files = sighting.files.concat(files);
      sighting.folders = sighting.folders.concat(folders);
      sighting.modifiedMs = Math.max(sighting.modifiedMs, newest(files));
      return sighting.places;
    };
    const addLog = (path: string): void => {
      const [log] = sessionFile(path, this.roleOfLog(path));
      if (log) add(log.session, { files: [log], folders: [] }).logs.add(path);
    };
    let [costMs, sliceStart] = [0, performance.now()];
    const breathe = async (): Promise<void> => {
      costMs += performance.now() - sliceStart;
      await nextTurn();
      sliceStart = performance.now();
    };
    this.recency.age();
    this.strays.age();
    this.walker.problems.clear();
    for (const folder of this.walker.list(projects_dir)) {
      const project = join(projects_dir, folder.name);
      for (const [name, hasFolder] of this.walker.sessionsIn(project)) {
        if (isSession(name)) add(name, this.walker.holdings(project, name, hasFolder)).projects.add(project);
        else addLog(`${project}/${name}.jsonl`);
        if (performance.now() - sliceStart > SCAN_SLICE_MS) await breathe();
      }
    }
    for (const { name } of this.walker.list(log_dir)) addLog(join(log_dir, name));
    await breathe();
    return { sightings, costMs };
  }

  /** The session as the aggregator should hold it, or null if it is neither live nor recent. */
  describe(id: string, { files }: Sighting, hot: boolean): FoundSession | null {
    const nowMs = Date.now();
    const registration = this.registry.bySession.get(id) ?? null;
    const cutoff = Math.min(cutoffMs(this.config.since, nowMs), nowMs - GUESS_LIVE_MS);
    const alive = registration?.process === 'alive';
    if (!alive && !this.recency.hasRecordSince(files, cutoff)) return null;
    files.sort((a, b) => compareText(a.path, b.path));
    return { id, files, registration, hasRegistry: this.registry.exists, hot: hot || alive };
  }
}
