import { join } from 'node:path';
import { realPathOf } from '../../sqlite/stamp.ts';
import type { Client, Opening, PaneTitles, Sighting } from '../../status/evidence.ts';
import { clientOf } from '../client.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { keepDriverRunning } from './driver/channel.ts';
import type { ListedSession } from './driver/sessions.ts';
import { pathOf } from './layout.ts';
import { type Run, RunLog } from './log.ts';
import { continuedBy, type Shown, titledBy } from './on-screen.ts';
import { type OpenCodeProgram, Programs } from './program.ts';
import type { SessionList } from './session-list.ts';

/** Nothing tells what a browser or the desktop app shows. Its newest session in a folder counts, and the others this long. */
const UNSEEN_OPEN_MS = 30 * 60_000;

/** A client that quits records its abort within this time of closing its folder. */
const QUIT_MS = 2000;
const MAX_GONE = 50;

/** A running process, with what has been learnt about it. */
interface Known extends OpenCodeProgram {
  /** The title that was last read, and what it showed. */
  title?: string;
  shown?: Shown;
  /** A server's run in the log. */
  run?: Run;
  /** The folders in which a server has had a terminal attached. */
  attachedIn: Set<string | null>;
}

/** No file names a process. The log tells which sessions each run of the program has had, but not the run's pid. */
export class Clients implements Processes {
  readonly provider = 'opencode';
  sessions: Seen['sessions'] = new Map();
  private readonly log: RunLog;
  private readonly programs = new Programs();
  private known: Known[] = [];
  /** Terminals that have gone. What they showed still tells which runs were theirs. */
  private gone: Known[] = [];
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
    this.findRunsOfServers();
    this.sessions = new Map(running.length > 0 ? [...this.launches(), ...this.recent()] : []);
    const isOurs = this.sessions.size > 0;
    if (isOurs !== this.keepsDriver) keepDriverRunning((this.keepsDriver = isOurs));
    const clients = this.known.flatMap(
      ({ role, cwd, named, continues: resumes, ...program }): Client | [] => {
        const particulars = {
          provider: 'opencode',
          role,
          cwd: role === 'server' ? null : cwd,
          named,
          resumes,
        };
        return table ? clientOf(table, { ...program, cwd }, { ...particulars, isCommand: () => true }) : [];
      },
    );
    return { isComplete: true, clients, sessions: this.sessions };
  }

  private remember(running: OpenCodeProgram[]): void {
    const gone = this.known.filter(
      ({ pid, shown }) => shown && !running.some((program) => program.pid === pid),
    );
    this.gone = running.length > 0 ? [...gone, ...this.gone].slice(0, MAX_GONE) : [];
    this.known = running.map((program): Known => {
      const { pid, startKey, continues } = program;
      const before = this.known.find((each) => each.pid === pid && each.startKey === startKey);
      const continued = (): string | null =>
        continues ? continuedBy(program, running, [...this.lists.values()]) : null;
      const named = program.named ?? (before ? before.named : continued());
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

  /** A server's run is the first after its start that began as a server's does, or else that is no terminal's. */
  private findRunsOfServers(): void {
    const runs = [...this.log.runs.values()].sort((a, b) => a.firstMs - b.firstMs);
    for (const run of runs) run.hadTerminal ||= this.known.some((program) => mayHaveLogged(program, run));
    for (const server of this.known.filter(({ role }) => role === 'server')) {
      const free = runs.filter(
        (run) => run.firstMs >= server.startedMs && !this.known.some((other) => other.run === run),
      );
      server.run ??=
        free.find((run) => !run.beganInFolder) ??
        free.find((run) => !run.hadTerminal && run.directories.size > 0);
      for (const { isAttached, cwd } of this.known) if (isAttached) server.attachedIn.add(cwd);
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

  /** The sessions that a client names or shows, or that were written in its folder while it ran. */
  private *recent(): Generator<[string, Sighting]> {
    for (const { families } of this.lists.values()) {
      for (const [id, family] of families) {
        const root = family[0] as ListedSession;
        const { run, ms = 0 } = this.log.prompts.get(id) ?? {};
        const server = this.serverOf(root, run);
        const hasQuit = run?.directories.size === 0 && root.modifiedMs <= run.disposedMs + QUIT_MS;
        const mayHave = ({ role, named, shown, cwd, startedMs }: Known): boolean =>
          role !== 'server' &&
          (named === id ||
            shown?.session === id ||
            (!hasQuit && cwd === root.directory && startedMs <= root.modifiedMs));
        if (!server && !this.known.some(mayHave)) continue;
        // A second terminal that opens it shows none of the first one's prompts.
        const titled = [...this.known, ...this.gone]
          .flatMap(({ pid, shown }): Opening | [] =>
            shown?.session === id ? { ms: shown.ms, kind: 'resume', pid } : [],
          )
          .slice(0, 1);
        const prompted: Opening[] = run ? [{ ms, kind: 'prompt', run: run.id }] : [];
        const sighting = server
          ? this.served(root, server, titled, ms)
          : { openings: [...prompted, ...titled] };
        yield [id, { cwd: root.directory, ...sighting, logged: run && loggedOf(run, family) }];
      }
    }
  }

  /** The log comes a second late. Until then, a session that is written where no terminal works alone is a server's. */
  private serverOf({ directory, modifiedMs }: ListedSession, run: Run | undefined): Known | undefined {
    if (run) return this.known.find((server) => server.run === run);
    if (this.known.some((each) => worksAlone(each) && each.cwd === directory)) return undefined;
    return this.known.find(
      (each) => each.run?.directories.has(directory ?? '') && each.startedMs <= modifiedMs,
    );
  }

  private served(root: ListedSession, server: Known, titled: Opening[], ms: number): Partial<Sighting> {
    const { directory, modifiedMs } = root;
    const [first, second] = this.known.filter((each) => each.isAttached && each.cwd === directory);
    const isOnly = first && !second && first.startedMs <= ms;
    const prompted: Opening[] = first ? [{ ms, kind: 'prompt', pid: isOnly ? first.pid : undefined }] : [];
    const isNewer = ({ directory: its, modifiedMs: itsMs, parent }: ListedSession): boolean =>
      its === directory && !parent && itsMs > modifiedMs;
    const lingers =
      server.attachedIn.has(directory) ||
      (Date.now() - modifiedMs > UNSEEN_OPEN_MS &&
        [...this.lists.values()].some(({ byId }) => [...byId.values()].some(isNewer)));
    const openings = [...prompted, ...titled];
    return { holder: { pid: server.pid, lingers }, openings: openings.length > 0 ? openings : undefined };
  }
}

const worksAlone = ({ role, isAttached }: OpenCodeProgram): boolean => role !== 'server' && !isAttached;

const mayHaveLogged = (program: OpenCodeProgram, { firstMs, directories }: Run): boolean =>
  worksAlone(program) && program.startedMs <= firstMs && directories.has(program.cwd ?? '');

function loggedOf({ asks, failures }: Run, family: ListedSession[]): Sighting['logged'] {
  const own = failures.flatMap(({ session, ...failure }) =>
    family.some(({ id }) => id === session)
      ? { ...failure, agentId: session === family[0]?.id ? null : session }
      : [],
  );
  return { asks: [...asks], failures: own };
}
