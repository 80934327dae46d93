import { basename } from 'node:path';
import { type ProcessTable, system } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import type { Sighting } from '../../status/evidence.ts';

/** Most clients have entered the registry by now, and never get a second row. */
const USUAL_START_MS = 3000;
const NO_TERMINAL_SESSION = /^(?:-p|--print|--agent-id|--bg.*|--version|--help)$/;

export const isClient = ({ argv }: Process): boolean => /^claude(?:\.exe)?$/.test(basename(argv[0] ?? ''));

function opensSession({ tty, argv: [, ...args] }: Process): boolean {
  const isSubcommand = /^[a-z][\w-]*$/.test(args[0] ?? '');
  return tty !== null && !isSubcommand && !args.some((word) => NO_TERMINAL_SESSION.test(word));
}

/** A client enters the registry only after the dialogs of its start, such as whether its folder is trusted. */
export async function unregistered(
  table: ProcessTable,
  isRegistered: (pid: number) => boolean,
  isOwn: (found: Process) => Promise<boolean> = async () => true,
): Promise<Map<string, Sighting>> {
  const sightings = new Map<string, Sighting>();
  for (const found of table.all.filter((each) => isClient(each) && opensSession(each))) {
    const { pid, startedMs } = found;
    const hasEntry = [found, ...table.childrenOf(pid)].some((each) => isRegistered(each.pid));
    if (hasEntry || Date.now() - startedMs < USUAL_START_MS || !(await isOwn(found))) continue;
    const now = await system.one(pid);
    if (!now) continue;
    const process = { state: 'alive', pid, startedMs, isStopped: now.isStopped, isStarting: true } as const;
    sightings.set(`claude-${pid}`, { cwd: await system.folderOf(found), process });
  }
  return sightings;
}
