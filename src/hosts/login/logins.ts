import { basename } from 'node:path';
import type { Host } from '../../model/schema/host.ts';
import { joinPaths } from '../../os/join-paths.ts';
import { system } from '../../os/processes.ts';
import { run } from '../../os/run.ts';
import type { Process } from '../../os/system.ts';
import { entranceOf, hasEntered } from './container-exec.ts';
import { parseSsh, sshLoginOf } from './ssh-arguments.ts';

const RESOLVE_MS = 2000;
/** Together they name an account on a machine. Two machines behind different gateways may have one name. */
const ACCOUNT = ['user', 'hostname', 'port', 'proxyjump', 'proxycommand'];

export type Route = Pick<Host, 'ssh' | 'command'>;

/** The words with which ssh reaches a host, also if its entry spells out an ssh command. */
export function sshAddressOf({ ssh, command }: Route): string[] | null {
  if (ssh !== null) return ['--', ssh];
  const [program = '', ...args] = command ?? [];
  return (basename(program) === 'ssh' && parseSsh(args)?.address) || null;
}

/** What the user's ssh config makes of an address. `-G` connects to nothing. Null if ssh does not say. */
async function settingsOf(address: string[]): Promise<Map<string, string> | null> {
  const { status, stdout } = await run('ssh', ['-G', ...address], {
    signal: AbortSignal.timeout(RESOLVE_MS),
  });
  if (status !== 'ok') return null;
  return new Map([...stdout.matchAll(/^(\S+) (.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
}

/** Those of these processes through which someone is logged in to a host, under any of its names. */
export async function loginsTo<T extends Process>(route: Route, processes: T[]): Promise<T[]> {
  const address = sshAddressOf(route);
  const entrance = route.command && entranceOf(route.command);
  let wanted: ReturnType<typeof settingsOf> | undefined;
  async function isLogin({ argv: listed, isStopped }: Process): Promise<boolean> {
    if (isStopped) return false;
    const argv = system.splitsArguments ? joinPaths(listed) : listed;
    if (entrance) return hasEntered(entrance, argv);
    const login = sshLoginOf(argv);
    if (!address || !login) return false;
    const [ours, theirs] = await Promise.all([(wanted ??= settingsOf(address)), settingsOf(login.address)]);
    if (!ours || !theirs || theirs.get('sessiontype') === 'none') return false;
    if (login.needsRequestTty && !['true', 'force'].includes(theirs.get('requesttty') ?? '')) return false;
    return ACCOUNT.every((name) => ours.get(name) === theirs.get(name));
  }
  const verdicts = await Promise.all(processes.map(isLogin));
  return processes.filter((_, at) => verdicts[at]);
}
