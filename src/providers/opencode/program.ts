import { type ProcessTable, type Program, system } from '../../os/processes.ts';
import type { Client } from '../../status/evidence.ts';

const PROGRAM = /(?:^|\/)\.?opencode(?:2|-cli|\.exe)?$/;
const SERVES = /^(?:serve|web|acp)$/;
const OPENS_NO_SESSION = new Set(
  `completion mcp debug providers auth agent upgrade uninstall models stats export import github pr session plugin db
  service api -v --version -h --help`.split(/\s+/),
);
const TAKES_A_VALUE =
  /^(?:-[smpu]|--(?:session|model|agent|prompt|log-level|port|hostname|dir|server|password|username))$/;
const LOOPBACK = /^(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::(\d+))?/;
/** The desktop app serves from one of these, and so do the extensions of many an editor. */
const ELECTRON_UTILITY = 'node.mojom.NodeService';
/** The desktop app has opened its database by then. */
const START_UP_MS = 60_000;

/** A process of OpenCode, and what its arguments say. */
export interface OpenCodeProgram extends Program {
  role: Client['role'];
  /** It shows what a server does, and runs nothing itself. */
  isAttached: boolean;
  /** A server that OpenCode 2 has started for its terminals. */
  isService: boolean;
  named: string | null;
  continues: boolean;
}

function optionOf({ args }: Program, ...names: string[]): string | undefined {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split(/=(.*)/s, 2) : word));
  const at = words.findIndex((word) => names.includes(word));
  return at < 0 ? undefined : (words[at + 1] ?? '');
}

const commandOf = ({ args }: Program): string =>
  args.find(
    (word, at) =>
      OPENS_NO_SESSION.has(word) || (!word.startsWith('-') && !TAKES_A_VALUE.test(args[at - 1] ?? '')),
  ) ?? '';

/** An attached terminal works in its server's folder, unless `--dir` has moved it. Null if that server is not here. */
function attachedFolder(program: Program, url: string, all: Program[]): string | null {
  const [isLocal, port] = LOOPBACK.exec(url) ?? [];
  const dir = optionOf(program, '--dir');
  if (!isLocal) return null;
  if (dir) return program.cwd;
  const servers = all.filter((each) => SERVES.test(commandOf(each)));
  const listening = all.find((each) => optionOf(each, '--port') === port);
  return (listening ?? servers.find((each) => !optionOf(each, '--port')))?.cwd ?? null;
}

function describe(program: Program, all: Program[], isDesktop: boolean): OpenCodeProgram | [] {
  const command = isDesktop ? 'serve' : commandOf(program);
  const url =
    command === 'attach' ? program.args.find((word) => word.includes(':')) : optionOf(program, '--attach');
  const cwd = url ? attachedFolder(program, url, all) : program.cwd;
  if (OPENS_NO_SESSION.has(command) || (url && !cwd)) return [];
  const forks = program.args.includes('--fork');
  return {
    ...program,
    cwd,
    role: SERVES.test(command) ? 'server' : command === 'run' ? 'job' : 'terminal',
    isAttached: Boolean(url),
    isService: command === 'serve' && program.args.some((word) => word === '--service' || word === '--stdio'),
    named: (!forks && optionOf(program, '-s', '--session')) || null,
    continues: !forks && optionOf(program, '-c', '--continue') !== undefined,
  };
}

/** Finds OpenCode's processes: by their name, or for the desktop app's, by the database that it has open. */
export class Programs {
  /** The Electron processes that have been looked into for good, by pid and start. */
  private isDesktop = new Map<string, boolean>();

  async running(table: ProcessTable, databases: string[]): Promise<OpenCodeProgram[]> {
    const before = this.isDesktop;
    const settled = new Map<string, boolean>();
    const desktops: number[] = [];
    for (const { pid, startKey, startedMs, argv } of table.all) {
      if (!argv.some((word) => word.includes(ELECTRON_UTILITY))) continue;
      const key = `${pid} ${startKey}`;
      const holds =
        before.get(key) ?? (await system.openFilesOf(pid)).some((path) => databases.includes(path));
      if (holds || Date.now() - startedMs > START_UP_MS) settled.set(key, holds);
      if (holds) desktops.push(pid);
    }
    this.isDesktop = settled;
    const all = await table.running(PROGRAM, desktops);
    return all.flatMap((program) => describe(program, all, desktops.includes(program.pid)));
  }
}
