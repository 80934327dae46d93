import { readFileSync } from 'node:fs';

/** Signal 0 is only a question to the kernel: nothing reaches the process. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** What Linux says of a process. Null on another system, and for a process that is gone or hidden. */
export function procStat(pid: number): { zombie: boolean; startTicks: string | undefined } | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The command's name, in brackets, may hold anything.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return { zombie: fields[0] === 'Z' || fields[0] === 'X', startTicks: fields[19] };
  } catch {
    return null;
  }
}

/** A container may have nobody to reap an orphan, whose pid then stays in use. */
export const isAlive = (pid: number): boolean => pidExists(pid) && !procStat(pid)?.zombie;
