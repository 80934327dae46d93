import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { type ProcessTable, type Program, system } from '../../os/processes.ts';
import { entryOf } from '../../model/collections.ts';
import type { Client, Sighting } from '../../status/evidence.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import { clientOf } from '../client.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { dayFolder, type Layout } from './layout.ts';
import type { Rollouts } from './rollouts.ts';
import { threadOfLock, threadOfRollout, timeOfId } from './thread.ts';

const PROGRAM = /(?:^|\/)codex(?:-(?:x86_64|aarch64)-[\w-]+|\.js)?$/;
const SERVERS = new Set(['app-server', 'mcp-server', 'exec-server']);
const NOT_INTERACTIVE = new Set([...SERVERS, 'exec', 'e', 'review', 'login', 'mcp', 'sandbox', 'cloud']);
/** Open files are looked at again when a lock or a client comes or goes, and otherwise this often. */
const OPEN_FILES_KEEP_MS = 20_000;

/** A session that some process has loaded, with the rollouts of it and its subagents. */
interface Loaded {
  holder: Program;
  loadedMs: number;
  paths: string[];
}

const isServer = ({ args }: Program): boolean => args.some((word) => SERVERS.has(word));

function folderOf({ args, cwd }: Program): string | null {
  const flag = args.findIndex((word) => word === '-C' || word === '--cd');
  const given = flag < 0 ? args.find((word) => word.startsWith('--cd='))?.slice(5) : args[flag + 1];
  return cwd && resolve(cwd, given ?? '');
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
    for (const [id, loaded] of this.loaded) sessions.set(id, this.sightingOf(id, loaded));
    return { isComplete: true, clients: programs.flatMap((each) => this.clientOf(table, each)), sessions };
  }

  placesOf(session: string): string[] {
    const known = this.rollouts.pathsOf(session);
    const loaded = this.loaded.get(session);
    if (known.length > 0) return [...known, ...(loaded?.paths ?? []), `${this.layout.index}/${session}`];
    // A thread's first prompt may come days after it was made, and its rollout goes into that day's folder.
    return loaded ? [...loaded.paths, `${dayFolder(this.layout, timeOfId(session) ?? 0)}/-`] : [];
  }

  private loadedBy(programs: Program[]): Map<string, Loaded> {
    const { root } = this.layout;
    const real = orElse(root, () => realpathSync.native(root));
    const loaded = new Map<string, Loaded>();
    for (const holder of programs) {
      const paths = (this.open.byPid.get(holder.pid) ?? [])
        .filter((path) => path.startsWith(`${real}/`))
        .map((path) => root + path.slice(real.length));
      // An open rollout is read first, as it says whether its thread is a subagent.
      for (const path of paths) this.rollouts.roleOf(path);
      for (const name of paths.map((path) => basename(path))) {
        const thread = threadOfLock(name) ?? threadOfRollout(name);
        if (!thread) continue;
        const id = this.rollouts.sessionOf(thread);
        const loadedMs =
          this.loaded.get(id)?.loadedMs ??
          orElse(timeOfId(id) ?? 0, () => statSync(`${this.folder}/${id}.lock`).mtimeMs);
        const session = entryOf(loaded, id, (): Loaded => ({ holder, loadedMs, paths: [] }));
        session.paths.push(...this.rollouts.pathsOf(thread));
      }
    }
    return loaded;
  }

  private sightingOf(id: string, { holder, loadedMs, paths }: Loaded): Sighting {
    const { cwd = null, isFromTerminal = true } = this.rollouts.metaOf(id) ?? {};
    // After /quit, the terminals' daemon keeps a thread for a minute, or for as long as it works.
    const lingers = paths.length === 0 || (isFromTerminal && holder.args.includes('--managed-daemon'));
    // A thread without a rollout has had no prompt, or is a subagent that is starting.
    const kind = paths.length > 0 ? 'start' : 'launch';
    const opening = { ms: loadedMs, kind, pid: isServer(holder) ? undefined : holder.pid } as const;
    const openings = isServer(holder) && !isFromTerminal ? undefined : [opening];
    return { cwd, holder: { pid: holder.pid, lingers }, openings };
  }

  private clientOf(table: ProcessTable, program: Program): Client | [] {
    const isHolder = [...this.loaded.values()].some(({ holder }) => holder === program);
    const isTerminal = program.tty !== null && !program.args.some((word) => NOT_INTERACTIVE.has(word));
    if (!isHolder && !isTerminal) return [];
    return clientOf(table, program, {
      provider: 'codex',
      // A terminal that holds its own threads shows no others.
      role: isServer(program) ? 'server' : isHolder ? 'job' : 'terminal',
      cwd: isServer(program) ? null : folderOf(program),
      named: program.args.find((word) => this.loaded.has(word)),
      // A command leads a session of its own, which MCP servers and the client's helpers do not.
      isCommand: ({ isLeader, argv }) => isLeader && !argv.includes('app-server'),
    });
  }
}
