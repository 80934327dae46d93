import { join } from 'node:path';
import type { ProcessTable, Program } from '../../os/processes.ts';
import type { Client, Sighting } from '../../status/evidence.ts';
import { clientOf } from '../client.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { keepDriverRunning } from './driver/channel.ts';
import type { ListedSession } from './driver/sessions.ts';
import { pathOf } from './layout.ts';
import { RunLog } from './log.ts';
import type { SessionList } from './session-list.ts';

const PROGRAM = /(?:^|\/)\.?opencode(?:-cli|\.exe)?$/;
const SERVER = /^(?:serve|web|acp)$/;

const namedSession = ({ args }: Program): string | undefined =>
  args.includes('--fork') ? undefined : /(?:^|\0)(?:-s|--session)[\0=]([^\0]+)/.exec(args.join('\0'))?.[1];

/** No file names a process. The log tells which sessions each run of the program has had, but not the run's pid. */
export class Clients implements Processes {
  readonly provider = 'opencode';
  sessions: Seen['sessions'] = new Map();
  private readonly log: RunLog;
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

  async look({ table: lookAtTable }: Look): Promise<Seen> {
    // A watch may fail, and macOS tells late of writes to a file that stays open.
    if ([...this.lists.values()].some(({ isStale }) => isStale)) this.onStale();
    const table = this.lists.size > 0 ? await lookAtTable() : null;
    const programs = (await table?.running(PROGRAM)) ?? [];
    if (programs[0]) this.log.read(programs[0].startedMs);
    else this.log.forget();
    const clients = table ? programs.flatMap((program) => this.clientsOf(table, program)) : [];
    this.sessions = new Map(clients.length > 0 ? [...this.launches(clients), ...this.recent(clients)] : []);
    const isOurs = this.sessions.size > 0;
    if (isOurs !== this.keepsDriver) keepDriverRunning((this.keepsDriver = isOurs));
    return { isComplete: true, clients, sessions: this.sessions };
  }

  /** A server opens whichever folders it is asked for, and is a client in each. */
  private clientsOf(table: ProcessTable, program: Program): Client[] {
    const [command = ''] = program.args;
    const role = program.args.slice(0, 2).some((word) => SERVER.test(word))
      ? 'server'
      : command === 'run'
        ? 'job'
        : 'terminal';
    const later = [...this.log.runs.values()].filter(({ firstMs }) => firstMs >= program.startedMs);
    const folders = role === 'server' ? later.flatMap(({ directories }) => [...directories]) : [program.cwd];
    const named = namedSession(program);
    return [...new Set(folders)].map((cwd) =>
      clientOf(table, program, { provider: 'opencode', role, cwd, named, isCommand: () => true }),
    );
  }

  /** A session is stored at its first prompt. Until then its run stands in for it. */
  private *launches(clients: Client[]): Generator<[string, Sighting]> {
    for (const { id, firstMs: ms, directories } of this.log.runs.values()) {
      const cwd = [...directories].find((folder) => clients.some((client) => client.cwd === folder));
      if (cwd) yield [`opencode-${id}`, { cwd, openings: [{ ms, kind: 'launch', run: id }] }];
    }
  }

  /** The sessions that a client names, or that were written in its folder while it ran. */
  private *recent(clients: Client[]): Generator<[string, Sighting]> {
    for (const { families } of this.lists.values()) {
      for (const [id, family] of families) {
        const { directory, modifiedMs } = family[0] as ListedSession;
        const mayHave = ({ named, cwd, startedMs }: Client): boolean =>
          named === id || (cwd === directory && startedMs <= modifiedMs);
        if (clients.some(mayHave)) yield [id, { cwd: directory, ...this.logged(id, family) }];
      }
    }
  }

  private logged(id: string, family: ListedSession[]): Pick<Sighting, 'openings' | 'logged'> {
    const { run, ms = 0 } = this.log.prompts.get(id) ?? {};
    if (!run) return { openings: [] };
    const failures = run.failures.flatMap(({ session, ...failure }) =>
      family.some((each) => each.id === session)
        ? { ...failure, agentId: session === id ? null : session }
        : [],
    );
    return { openings: [{ ms, kind: 'prompt', run: run.id }], logged: { asks: [...run.asks], failures } };
  }
}
