import { joinPaths } from './join-paths.ts';
import { proc } from './proc.ts';
import { ps } from './ps.ts';
import { LookFailed, type Process, programIndexOf } from './system.ts';

const MAX_ANCESTORS = 64;

export const system = process.platform === 'linux' ? proc : ps;

/** A running program, with its folder and the arguments that follow its name. */
export interface Program extends Process {
  cwd: string | null;
  args: string[];
}

/** Every product asks about every process at every look, and few have changed since the last. */
const verdictsByProgram = new WeakMap<RegExp, WeakMap<string[], string[] | null>>();

/** What follows the name of a program that runs by itself or as an interpreter's script. Null for another program. */
function argumentsOf({ argv }: Process, program: RegExp): string[] | null {
  let verdicts = verdictsByProgram.get(program);
  if (!verdicts) verdictsByProgram.set(program, (verdicts = new WeakMap()));
  let args = verdicts.get(argv);
  if (args === undefined) {
    const at = programIndexOf(argv);
    verdicts.set(argv, (args = program.test(argv[at] ?? '') ? argv.slice(at + 1) : null));
  }
  return args;
}

/**
 * A program starts a command by forking, and until the exec the fork has that program's arguments. It would pass for a
 * second client, and its parent for a mere launcher. So it is given none.
 */
function withForksUnnamed(all: Process[]): Process[] {
  const argvByPid = new Map(all.map(({ pid, argv }) => [pid, argv]));
  const isCopy = ({ isFork, parent, argv }: Process): boolean =>
    isFork && argv.join() === argvByPid.get(parent)?.join();
  return all.map((found) => (isCopy(found) ? { ...found, argv: [] } : found));
}

/** The machine's processes at one moment. */
export class ProcessTable {
  private byPid: Map<number, Process> | undefined;

  constructor(
    readonly all: Process[],
    private readonly isWanted: (found: Process) => Promise<boolean> = async () => true,
  ) {}

  static async look(maxAgeMs: number): Promise<ProcessTable> {
    return new ProcessTable(withForksUnnamed(await system.list(maxAgeMs)));
  }

  /** The same table, in which `running` finds a program by its name only if it passes this test. */
  only(isWanted: ProcessTable['isWanted'] | undefined): ProcessTable {
    return new ProcessTable(this.all, isWanted);
  }

  childrenOf(pid: number): Process[] {
    return this.all.filter(({ parent }) => parent === pid);
  }

  /** A process and its ancestors, nearest first. Empty if it is gone. */
  ancestry(pid: number): Process[] {
    this.byPid ??= new Map(this.all.map((found) => [found.pid, found]));
    const chain: Process[] = [];
    for (let at = this.byPid.get(pid); at && chain.length < MAX_ANCESTORS; at = this.byPid.get(at.parent))
      chain.push(at);
    return chain;
  }

  /**
   * The user's processes that run a program whose path matches, or that have one of `pids`, oldest first.
   * A launcher, which hands its arguments on to a child, is left out.
   */
  async running(program: RegExp, pids: number[] = []): Promise<Program[]> {
    const candidates = this.all.filter((each) => pids.includes(each.pid) || argumentsOf(each, program));
    const named = candidates.flatMap((listed) => {
      const args = argumentsOf(listed, program) ?? (pids.includes(listed.pid) ? listed.argv.slice(1) : null);
      const isLauncher = (child: Process): boolean => argumentsOf(child, program)?.join() === args?.join();
      return !args || this.childrenOf(listed.pid).some(isLauncher) ? [] : { listed, args };
    });
    // Asked together, they share one run of ps, and then one of lsof.
    const wanted = await Promise.all(
      named.map(({ listed }) => pids.includes(listed.pid) || this.isWanted(listed)),
    );
    const programs = await Promise.all(
      named.map(async ({ listed, args }, at): Promise<Program[]> => {
        const found = wanted[at] && (await system.one(listed.pid));
        if (!found) return [];
        const cwd = await system.folderOf(found);
        return [{ ...found, args: system.splitsArguments ? joinPaths(args) : args, cwd }];
      }),
    );
    return programs.flat().sort((a, b) => a.startedMs - b.startedMs || a.pid - b.pid);
  }
}

/** Null where the system could not be asked. */
export const orUnknown = <T>(look: Promise<T>): Promise<T | null> =>
  look.catch((error) => {
    if (error instanceof LookFailed) return null;
    throw error;
  });
