import { compareText } from '../model/files.ts';
import type { Host, HostFailure } from '../model/schema/host.ts';

// What the viewer and the commands say of a link that is down.

export type NamedHost = Host & { name: string };

const FAILURES: Record<HostFailure['kind'], string> = {
  unreachable: 'unreachable',
  refused: 'login refused',
  host_key: 'host key not trusted',
  not_installed: 'not installed',
  not_on_path: 'not on the PATH',
  incompatible: 'incompatible version',
  silent: 'not answering',
  lost: 'link lost',
  invalid: 'not understood',
  failed: 'failed',
};

export const hostsDown = (hosts: Record<string, Host>): NamedHost[] =>
  Object.entries(hosts)
    .flatMap(([name, host]) => (host.state === 'down' ? { ...host, name } : []))
    .sort((a, b) => compareText(a.name, b.name));

export const downText = ({ failure }: Host): string =>
  failure ? `${FAILURES[failure.kind]}: ${failure.cause}` : 'it has not answered yet';
