import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { repositoryRootOf } from '../../git/repository.ts';
import { type ProcessTable, type Program, system } from '../../os/processes.ts';
import { entryOf } from '../../model/collections.ts';
import type { Client, Sighting } from '../../status/evidence.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import { clientOf } from '../client.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { invocationOf } from './arguments.ts';
import { dayFolder, type Layout } from './layout.ts';
import type { Rollouts } from './rollouts.ts';
import { threadOfLock, threadOfRollout, timeOfId } from './thread.ts';

/** Also by the names that its releases and Nix give it. */
const PROGRAM = /(?:^|\/)\.?codex(?:-(?:x86_64|aarch64)-[\w-]+|-(?:un)?wrapped|-raw|\.js)?$/;
/** Linux moves a terminal's access time only every eight seconds. */
const KEY_SLACK_MS = 12_000;
/** A terminal has opened its thread by now, unless a dialog holds it up. */
const START_UP_MS = 4000;
/** A thread that is loaded this long after it was made has been resumed. */
const RESUMED_AFTER_MS = 30_000;
/** Open files are looked at again when a lock or a client comes or goes, and otherwise this often. */
const OPEN_FILES_KEEP_MS = 20_000;

/** A session that some process has loaded, with the rollouts of it and its subagents. */
interface Loaded {
  holder: Program;
  loadedMs: number;
  paths: string[];
  /** The folder of the terminal that opened it, for a thread that does not tell its own yet. */
  openedIn: string | null;
}

const isServer = (program: Program): boolean => invocationOf(program).mode === 'server';

const isTerminal = (program: Program): boolean =>
  program.tty !== null && invocationOf(program).mode === 'interactive';

/** The folder of the terminal that opened a thread at this time, if keys were pressed in only one. */
function typedFolder(terminals: Client[], ms: number): string | null {
  const typed = terminals.filter((each) => each.startedMs <= ms && (each.typedMs ?? 0) > ms - KEY_SLACK_MS);
  const [folder = null, another] = new Set(typed.map(({ cwd }) => cwd));
  return !another && typed.some(({ typedMs }) => (typedMs ?? 0) < ms + KEY_SLACK_MS) ? folder : null;
}

/** A row for each terminal that can have no thread yet, as at the question whether to trust its folder. */
function withoutThread(terminals: Client[], sightings: Sighting[]): [string, Sighting][] {
  return terminals.flatMap(({ pid, startedMs, cwd, named, isStopped }): [string, Sighting][] => {
    const mayShow = (each: Sighting): boolean =>
      each.cwd ? each.cwd === cwd : (each.openings?.[0]?.ms ?? 0) >= startedMs;
    if (named || Date.now() < startedMs + START_UP_MS || sightings.some(mayShow)) return [];
    return [[`codex-${pid}`, { cwd, process: { state: 'alive', pid, startedMs, isStopped } }]];
  });
}

/** Codex keeps no registry. A loaded thread's lock is open in its process; an older client has only its rollout open. */
export class LiveThreads implements Processes {
  readonly provider = 'codex';
  readonly folder: string;
  readonly files: string[];
  private loaded = new Map<string, Loaded>();
  private open = { atMs: -Infinity, key: '', byPid: new Map<number, string[]>() };

  constructor(
    private readonly layout: Layout,
    private readonly rollouts: Rollouts,
    private readonly lister: FolderLister,
  ) {
    this.folder = layout.locks;
    this.files = [layout.index];
  }

  async look({ table: lookAtTable, isFresh }: Look): Promise<Seen> {
    const sessions: Seen['sessions'] = new Map();
    if (!existsSync(this.layout.root)) return { isComplete: false, clients: [], sessions };
    const table = await lookAtTable();
    const locks = this.lister.list(this.folder).map(({ name }) => `${this.folder}/${name}`);
    const programs = await table.running(PROGRAM, locks.length > 0 ? await system.lockHolders(locks) : []);
    const key = `${programs.map(({ pid }) => pid)} ${locks}`;
    if (isFresh || key !== this.open.key || performance.now() - this.open.atMs > OPEN_FILES_KEEP_MS) {
      const byPid = new Map<number, string[]>();
      for (const { pid } of programs) byPid.set(pid, await system.openFilesOf(pid));
      this.open = { atMs: performance.now(), key, byPid };
    }
    this.loaded = this.loadedBy(programs);
    const clients = programs.flatMap((each) => this.clientOf(table, each));
    const terminals = clients.filter(({ role }) => role === 'terminal');
    for (const [id, loaded] of this.loaded) sessions.set(id, this.sightingOf(id, loaded, terminals));
    for (const [id, sighting] of withoutThread(terminals, [...sessions.values()])) sessions.set(id, sighting);
    return { isComplete: true, clients, sessions };
  }

  placesOf(session: string): string[] {
    const known = this.rollouts.pathsOf(session);
    const loaded = this.loaded.get(session);
    if (known.length > 0) return [...known, ...(loaded?.paths ?? []), `${this.layout.index}/${session}`];
    // A thread's first prompt may come days after it was made, and its rollout goes into that day's folder.
    return loaded ? [...loaded.paths, `${dayFolder(this.layout, timeOfId(session) ?? 0)}/-`] : [];
  }

  private loadedBy(programs: Program[]): Map<string, Loaded> {
    // An open file goes by its real path, and either folder may be a link.
    const folders = [this.layout.sessions, this.layout.root].map((folder) => ({
      folder,
      real: orElse(folder, () => realpathSync.native(folder)),
    }));
    const loaded = new Map<string, Loaded>();
    for (const holder of programs) {
      const paths = (this.open.byPid.get(holder.pid) ?? []).flatMap((path) => {
        const within = folders.find(({ real }) => path.startsWith(`${real}/`));
        return within ? within.folder + path.slice(within.real.length) : [];
      });
      // An open rollout is read first, as it says whether its thread is a subagent.
      for (const path of paths) this.rollouts.roleOf(path);
      for (const name of paths.map((path) => basename(path))) {
        const thread = threadOfLock(name) ?? threadOfRollout(name);
        if (!thread) continue;
        const id = this.rollouts.sessionOf(thread);
        if (this.rollouts.metaOf(id)?.isHelper) continue;
        const loadedMs =
          this.loaded.get(id)?.loadedMs ??
          orElse(timeOfId(id) ?? 0, () => statSync(`${this.folder}/${id}.lock`).mtimeMs);
        const openedIn = this.loaded.get(id)?.openedIn ?? null;
        const session = entryOf(loaded, id, (): Loaded => ({ holder, loadedMs, paths: [], openedIn }));
        session.paths.push(...this.rollouts.pathsOf(thread));
      }
    }
    return loaded;
  }

  private sightingOf(id: string, loaded: Loaded, terminals: Client[]): Sighting {
    const { holder, loadedMs, paths } = loaded;
    const { cwd = null, isFromTerminal = true } = this.rollouts.metaOf(id) ?? {};
    // After /quit or /new, a thread is kept for a minute, or for as long as it works.
    const keepsThreads = holder.args.includes('--managed-daemon') || isTerminal(holder);
    const lingers = paths.length === 0 || (isFromTerminal && keepsThreads);
    const pid = isServer(holder) ? undefined : holder.pid;
    // A thread without a rollout has had no prompt, as after /new, or is a subagent that is starting.
    const isShown = paths.length === 0 && existsSync(`${this.layout.shown}/${id}`);
    if (isShown) loaded.openedIn ??= pid ? invocationOf(holder).folder : typedFolder(terminals, loadedMs);
    const isResumed = loadedMs > (timeOfId(id) ?? Infinity) + RESUMED_AFTER_MS;
    const kind = paths.length === 0 && !loaded.openedIn ? 'launch' : isResumed ? 'resume' : 'start';
    return {
      cwd: cwd ? this.terminalFolder(cwd, terminals) : loaded.openedIn,
      holder: { pid: holder.pid, lingers },
      openings: isServer(holder) && !isFromTerminal ? undefined : [{ ms: loadedMs, kind, pid }],
    };
  }

  /** A terminal that makes a worktree for its thread stays where it was started. */
  private terminalFolder(cwd: string, terminals: Client[]): string {
    if (!cwd.startsWith(`${this.layout.worktrees}/`) || terminals.some((each) => each.cwd === cwd))
      return cwd;
    const repository = repositoryRootOf(cwd);
    const isOfRepository = (each: Client): boolean => `${each.cwd}/`.startsWith(`${repository}/`);
    return terminals.find(isOfRepository)?.cwd ?? cwd;
  }

  private clientOf(table: ProcessTable, program: Program): Client | [] {
    const isHolder = [...this.loaded.values()].some(({ holder }) => holder === program);
    if (!isHolder && !isTerminal(program)) return [];
    const { mode, folder, resumes, resumed } = invocationOf(program);
    return clientOf(table, program, {
      provider: 'codex',
      // A terminal that holds its own threads shows no others.
      role: mode === 'server' ? 'server' : isHolder ? 'job' : 'terminal',
      cwd: mode === 'server' ? null : folder,
      named: resumed && this.loaded.has(resumed) ? resumed : null,
      resumes,
      // A command leads a session of its own, which MCP servers and the client's helpers do not.
      isCommand: ({ isLeader, argv }) => isLeader && !argv.includes('app-server'),
    });
  }
}
