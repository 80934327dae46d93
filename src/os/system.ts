const INTERPRETER = /(?:^|\/)(?:node|bun|python)[^/]*$/;

export interface Process {
  pid: number;
  parent: number;
  /** Never later than it was, so that a process cannot seem younger than what it wrote. */
  startedMs: number;
  /** Its start as the system words it. With the pid, it names one process for ever. */
  startKey: string;
  /** Its controlling terminal, such as /dev/pts/3. */
  tty: string | null;
  /** Empty for another user's process. */
  argv: string[];
  /** Whether it leads a session, in the sense of setsid. */
  isLeader: boolean;
  /** Suspended, as by Ctrl+Z. */
  isStopped: boolean;
  /** It has started no program since it was forked. */
  isFork: boolean;
}

/** Which word names the program: the first, or an interpreter's script. -1 if there is none. */
export function programIndexOf(argv: string[]): number {
  const isScript = INTERPRETER.test(argv[0] ?? '');
  return argv.findIndex((word, index) => !isScript || (index > 0 && !word.startsWith('-')));
}

/** What a process started with. It may hold secrets, so it is never kept. */
export interface Environment {
  variables: Record<string, string>;
  /** Put before a path of its own, this gives one that we can use, also where it runs in a container. */
  top: string;
}

/** Reads `NAME=value` entries. */
export const variablesIn = (entries: string[]): Environment['variables'] =>
  Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));

/** The system could not be asked. What was looked for is unknown, which is not the same as absent. */
export class LookFailed extends Error {}

/** How one kind of system tells of its processes. Zombies count as gone. Any answer may throw `LookFailed`. */
export interface System {
  /** Every process. What is dear to learn may come from an earlier look. A `maxAgeMs` of 0 asks for a fresh one. */
  list(maxAgeMs: number): Promise<Process[]>;
  /** Null if there is no such process. */
  one(pid: number): Promise<Process | null>;
  folderOf(found: Process): Promise<string | null>;
  /** The paths of the files that a process has open. */
  openFilesOf(pid: number): Promise<string[]>;
  /** The pids that hold a lock on any of these files. No lock is ever tried, as its owner could then be refused it. */
  lockHolders(paths: string[]): Promise<number[]>;
  /** It has no variables where the system does not tell them. */
  environmentOf(pid: number): Promise<Environment>;
  /** Whether pids that were recorded under this name, such as `linux:MACHINE:pid:[1]`, are the pids that we see. */
  sharesPids(domain: string): boolean;
  /** Calls `wake` once, at a terminal's next output, without opening it. Returns what ends the watch. It may miss some. */
  onNextOutput(tty: string, wake: () => void): () => void;
  tellsOfOutputAtOnce: boolean;
  /** Whether an argument that holds spaces, such as a prompt, comes as several. A path that exists is one all the same. */
  splitsArguments: boolean;
}

/** Signal 0 is only a question to the kernel: nothing reaches the process. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
