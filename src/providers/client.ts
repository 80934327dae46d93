import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { ProcessTable, Program } from '../os/processes.ts';
import type { Process } from '../os/system.ts';
import type { Client } from '../status/evidence.ts';

const MAX_DEPTH = 5;
const MAX_LINES = 16;
const MAX_LINE_CHARS = 2000;

function linesOf(table: ProcessTable, { pid, argv }: Process, depth = 0): string[] {
  const [program = '', ...args] = argv;
  const words = /^-l?c$/.test(args[0] ?? '') ? args.slice(1) : [basename(program), ...args];
  const children = depth < MAX_DEPTH ? table.childrenOf(pid) : [];
  const below = children.flatMap((child) => linesOf(table, child, depth + 1));
  return [words.join(' ').slice(0, MAX_LINE_CHARS), ...below].slice(0, MAX_LINES);
}

/** What a provider reads from a client's arguments, and which of its children are the commands of calls. */
type Particulars = Pick<Client, 'provider' | 'role'> &
  Partial<Pick<Client, 'cwd' | 'named' | 'resumes'>> & {
    isCommand(child: Process): boolean;
    sessionOf?(command: Process): string | undefined;
  };

export function clientOf(table: ProcessTable, program: Program, particulars: Particulars): Client {
  const { pid, parent, startedMs, tty, isStopped } = program;
  const { provider, role, cwd = program.cwd, named = null, resumes = false, isCommand } = particulars;
  // A terminal's access time is that of its last input. The terminal is not opened.
  const typedMs = (tty && statSync(tty, { throwIfNoEntry: false })?.atimeMs) || null;
  const commands = table
    .childrenOf(pid)
    .filter(isCommand)
    .map((child) => ({
      startedMs: child.startedMs,
      lines: linesOf(table, child),
      session: particulars.sessionOf?.(child),
    }));
  return { provider, pid, parent, startedMs, cwd, role, named, resumes, typedMs, isStopped, commands };
}
