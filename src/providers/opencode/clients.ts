import { join } from 'node:path';
import { orUnknown, type ProcessTable, system } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import { realPathOf } from '../../sqlite/stamp.ts';
import type { Client, Opening, PaneTitles, Sighting } from '../../status/evidence.ts';
import { clientOf } from '../client.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { keepDriverRunning } from './driver/channel.ts';
import type { ListedSession } from './driver/sessions.ts';
import { pathOf } from './layout.ts';
import { type Run, RunLog } from './log.ts';
import { continuedBy, titledBy } from './on-screen.ts';
import { type OpenCodeProgram, Programs } from './program.ts';
import {
  attachedOpenings,
  isPrivate,
  type Known,
  mayHaveLogged,
  noteServers,
  serverOf,
  staysOpen,
} from './servers.ts';
import type { SessionList } from './session-list.ts';

/** A client that quits records its abort within this time of closing its folder. */
const QUIT_MS = 2000;
const MAX_GONE = 50;

/** No file names a process. The log tells which sessions each run of the program has had, but not the run's pid. */
export class Clients implements Processes {
  readonly provider = 'opencode';
  sessions: Seen['sessions'] = new Map();
  private readonly log: RunLog;
  private readonly programs = new Programs();
  private known: Known[] = [];
  /** Terminals that have gone. What they showed still tells which runs were theirs. */
  private gone: Known[] = [];
  /** The session of each command of a service, by its pid and start. */
  private owners = new Map<string, string | undefined>();
  private readonly privateUntilMs = new Map<string, number>();
  private keepsDriver: boolean | undefined;

  constructor(
    root: string,
    private readonly lists: ReadonlyMap<string, SessionList>,
    private readonly onStale: () => void,
  ) {
    this.log = new RunLog(join(root, 'log/opencode.log'));
  }

  placesOf(id: string): string[] {
    return [...this.lists.values()].flatMap(({ database, families }) =>
      families.has(id) ? pathOf({ database, id }) : [],
    );
  }

  async look({ table: lookAtTable, titles }: Look): Promise<Seen> {
    // A watch may fail, and macOS tells late of writes to a file that stays open.
    if ([...this.lists.values()].some(({ isStale }) => isStale)) this.onStale();
    const table = this.lists.size > 0 ? await lookAtTable() : null;
    const running = table ? await this.programs.running(table, [...this.lists.keys()].map(realPathOf)) : [];
    if (running[0]) this.log.read(running[0].startedMs);
    else this.log.forget();
    this.remember(running);
    this.readTitles(titles);
    noteServers(this.known, [...this.log.runs.values()]);
    this.sessions = new Map(running.length > 0 ? [...this.launches(), ...this.recent()] : []);
    const isOurs = this.sessions.size > 0;
    if (isOurs !== this.keepsDriver) keepDriverRunning((this.keepsDriver = isOurs));
    return { isComplete: true, clients: table ? await this.clientsIn(table) : [], sessions: this.sessions };
  }

  private async clientsIn(table: ProcessTable): Promise<Client[]> {
    const owners = await this.ownersOfCommands(table);
    return this.known.map((program) => {
      const { role, cwd, named, continues: resumes, isAttached, isService } = program;
      return clientOf(table, program, {
        provider: 'opencode',
        role,
        cwd: role === 'server' ? null : cwd,
        named,
        resumes,
        isCommand: ({ isLeader }) => (isService ? isLeader : !isAttached),
        sessionOf: (child) => owners.get(keyOf(child)),
      });
    });
  }

  /** OpenCode 2 tells each command its session in a variable. */
  private async ownersOfCommands(table: ProcessTable): Promise<Map<string, string | undefined>> {
    const commands = this.known.flatMap(({ isService, pid }) => (isService ? table.childrenOf(pid) : []));
    const ownerOf = async (command: Process): Promise<[string, string | undefined]> => {
      const key = keyOf(command);
      if (this.owners.has(key)) return [key, this.owners.get(key)];
      const id = (await orUnknown(system.environmentOf(command.pid)))?.variables.OPENCODE_SESSION_ID ?? '';
      return [key, [...this.lists.values()].find(({ byId }) => byId.has(id))?.rootOf(id)];
    };
    this.owners = new Map(await Promise.all(commands.filter(({ isLeader }) => isLeader).map(ownerOf)));
    return this.owners;
  }

  private remember(running: OpenCodeProgram[]): void {
    const gone = this.known.filter(
      ({ pid, shown }) => shown && !running.some((program) => program.pid === pid),
    );
    this.gone = running.length > 0 ? [...gone, ...this.gone].slice(0, MAX_GONE) : [];
    this.known = running.map((program): Known => {
      const { pid, startKey, continues } = program;
      const before = this.known.find((each) => each.pid === pid && each.startKey === startKey);
      const continued = continues ? continuedBy(program, running, [...this.lists.values()]) : null;
      const named = program.named ?? continued ?? before?.named ?? null;
      return { attachedIn: new Set(), ...before, ...program, named };
    });
  }

  private readTitles(titles: PaneTitles): void {
    for (const terminal of this.known) {
      const title = terminal.isStopped ? undefined : titles[terminal.pid];
      // A title that still stands outweighs the prompts since, whose process the log leaves in doubt.
      if (title && title === terminal.title && terminal.shown)
        terminal.shown.ms = Math.max(terminal.shown.ms, this.log.lastPromptMs + 1);
      if (title === undefined || title === terminal.title) continue;
      const session = titledBy(terminal, title, [...this.lists.values()]);
      // A new name may reach the title before we have read it from the database.
      if (session !== undefined || title === '') terminal.title = title;
      if (session !== undefined) terminal.shown = { session, ms: Date.now() };
    }
  }

  /** A session is stored at its first prompt. Until then, and after /new, the terminal stands in for it. */
  private *launches(): Generator<[string, Sighting]> {
    const runs = [...this.log.runs.values()].filter(
      (run) => !this.known.some((server) => server.run === run),
    );
    for (const terminal of this.known) {
      const { pid, cwd, role, startedMs, isAttached, shown } = terminal;
      const isUp = isAttached || shown || runs.some((run) => mayHaveLogged(terminal, run));
      if (role !== 'terminal' || !isUp) continue;
      const openings: Opening[] = [{ ms: startedMs, kind: 'launch', pid }];
      if (shown?.session === null) openings.push({ ms: shown.ms, kind: 'resume', pid });
      yield [`opencode-${pid}`, { cwd, openings }];
    }
    // These get no row. They tell the matcher when each run came up.
    for (const run of runs) {
      const cwd = this.known.find((program) => mayHaveLogged(program, run))?.cwd;
      if (cwd)
        yield [
          `opencode-run-${run.id}`,
          { cwd, openings: [{ ms: run.firstMs, kind: 'launch', run: run.id }] },
        ];
    }
  }

  private *recent(): Generator<[string, Sighting]> {
    for (const list of this.lists.values()) {
      for (const [id, family] of list.families) {
        const sighting = this.sightingOf(family, list);
        if (sighting) yield [id, sighting];
      }
    }
  }

  /** The shared service does not go on with what a private one was doing when it went. */
  private unlessOrphaned({ id, modifiedMs }: ListedSession, server: Known | undefined): Known | undefined {
    if (server && isPrivate(server)) this.privateUntilMs.set(id, Date.now() + QUIT_MS);
    else if (modifiedMs <= (this.privateUntilMs.get(id) ?? -Infinity)) return undefined;
    return server;
  }

  /** For a session that a server has, that a client names or shows, or that was written in its folder while it ran. */
  private sightingOf(family: ListedSession[], list: SessionList): Sighting | null {
    const root = family[0] as ListedSession;
    const { id, directory: cwd, modifiedMs, isV2 } = root;
    const { run, ms } = (!isV2 && this.log.prompts.get(id)) || {};
    const hasQuit = run?.directories.size === 0 && modifiedMs <= run.disposedMs + QUIT_MS;
    const mayBeShown = this.known.some(
      (each) =>
        each.role !== 'server' &&
        (each.named === id ||
          each.shown?.session === id ||
          (!hasQuit && each.cwd === cwd && each.startedMs <= modifiedMs)),
    );
    const server = this.unlessOrphaned(root, serverOf(root, run, this.known));
    if (!server && !mayBeShown) return null;
    // A second terminal that opens it shows none of the first one's prompts.
    const shower = [...this.known, ...this.gone].find(({ shown }) => shown?.session === id);
    const titled: Opening[] = shower?.shown ? [{ ms: shower.shown.ms, kind: 'resume', pid: shower.pid }] : [];
    const logged = run && loggedOf(run, family);
    if (!server) {
      const prompted: Opening[] = run && ms ? [{ ms, kind: 'prompt', run: run.id }] : [];
      return { cwd, logged, openings: [...prompted, ...titled] };
    }
    const isNewest = (): boolean =>
      ![...list.families.values()].some(
        ([other]) => other?.directory === cwd && other.modifiedMs > modifiedMs,
      );
    const lingers = !staysOpen(root, server, this.known, isNewest);
    if (isV2 && lingers && !mayBeShown && !family.some(({ isUnfinished }) => isUnfinished)) return null;
    const prompted = attachedOpenings(root, ms, this.known);
    return {
      cwd,
      logged,
      holder: { pid: server.pid, lingers },
      openings: titled.length > 0 ? [...(prompted ?? []), ...titled] : prompted,
      attachArgs: isV2 ? ['opencode', '-s', id] : undefined,
    };
  }
}

const keyOf = ({ pid, startKey }: Process): string => `${pid} ${startKey}`;

function loggedOf({ asks, failures }: Run, family: ListedSession[]): Sighting['logged'] {
  const own = failures.flatMap(({ session, ...failure }) =>
    family.some(({ id }) => id === session)
      ? { ...failure, agentId: session === family[0]?.id ? null : session }
      : [],
  );
  return { asks: [...asks], failures: own };
}
