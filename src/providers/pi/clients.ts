import { entryOf } from '../../model/collections.ts';
import type { ProcessTable, Program } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import { START_UP_MS } from '../../status/pair.ts';
import { clientOf } from '../client.ts';
import type { Location, Look, Processes, Seen } from '../provider.ts';

const CLOCK_SLACK_MS = 1000;
/** By now a client that was started with a prompt has its file, and one that only prints something has gone. */
const OWN_ROW_AFTER_MS = 3000;

/** The client replaces its whole command line with one of these, so its arguments cannot be read. */
const isPi = ({ argv }: Process): boolean => argv[0] === 'pi' || argv[0] === 'pi-rpc';

/** An extension starts a subagent as another Pi, which shares its terminal. */
const hasOwnTerminal = (table: ProcessTable, { tty, parent }: Program): boolean =>
  tty !== null && !table.ancestry(parent).some((above) => isPi(above) && above.tty === tty);

/** No file names a process, so any session of a client's folder that was written while it ran may be open. */
export class Clients implements Processes {
  readonly provider = 'pi';
  isOwn?: Processes['isOwn'];
  private places = new Map<string, string[]>();

  constructor(
    private readonly isInstalled: () => boolean,
    private readonly writtenSince: (cwd: string, sinceMs: number) => Location[],
  ) {}

  async look({ table: lookAtTable }: Look): Promise<Seen> {
    const seen: Seen = { isComplete: true, clients: [], sessions: new Map() };
    if (!this.isInstalled()) return seen;
    const table = await lookAtTable();
    const programs = await this.programsIn(table);
    this.places = new Map();
    for (const program of programs) {
      const { pid, cwd, startedMs, argv } = program;
      const isInTerminal = hasOwnTerminal(table, program);
      const role = isInTerminal || argv[0] === 'pi-rpc' ? 'terminal' : 'job';
      // The shell replaces itself with a simple command, so any child may be one.
      seen.clients.push(clientOf(table, program, { provider: 'pi', role, isCommand: () => true }));
      // A file appears only at the first prompt, and is dated at the client's start. So this launch is put after it.
      const launch = { kind: 'launch', ms: startedMs + START_UP_MS, pid } as const;
      if (isInTerminal && Date.now() > startedMs + OWN_ROW_AFTER_MS)
        seen.sessions.set(`pi-${pid}`, { cwd, openings: [launch] });
      if (!cwd || programs.find((oldest) => oldest.cwd === cwd) !== program) continue;
      for (const { session, place } of this.writtenSince(cwd, startedMs - CLOCK_SLACK_MS)) {
        seen.sessions.set(session, { cwd, openings: [], worksUnrecorded: true });
        entryOf(this.places, session, () => []).push(place);
      }
    }
    return seen;
  }

  placesOf(session: string): string[] {
    return this.places.get(session) ?? [];
  }

  /** They are asked for by pid. By name, a client would pass for the launcher of its subagent. */
  private async programsIn(table: ProcessTable): Promise<Program[]> {
    const all = table.all.filter(isPi);
    const areOwn = await Promise.all(all.map(async (found) => this.isOwn?.(found) ?? true));
    const pids = all.flatMap(({ pid }, at) => (areOwn[at] ? pid : []));
    return table.running(/(?!)/, pids);
  }
}
