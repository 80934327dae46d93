import { summary } from '../formats/text.ts';
import type { HostFailure } from '../model/schema/host.ts';
import type { HostEntry } from './entries.ts';
import { FOUND_AT, NOT_FOUND } from './relay-command.ts';
import { type Ending, NOT_FOUND_HERE } from './relay-process.ts';

const SSH_FAILED = 255;
const UPGRADE = 'Install the same version of mishkan-watch on both machines';

/** Ends a connection, and says why. */
export class LinkError extends Error {
  readonly failure: HostFailure;

  constructor(kind: HostFailure['kind'], cause: string) {
    super(cause);
    this.failure = failure(kind, cause, kind === 'incompatible' ? UPGRADE : null);
  }
}

export const failure = (
  kind: HostFailure['kind'],
  cause: string,
  remedy: string | null = null,
): HostFailure => ({
  kind,
  cause: summary(cause, 300) ?? kind,
  remedy: summary(remedy, 400),
});

/** What it means that the command has ended by itself. `hasAnswered`: a daemon was at its other end. */
export function failureOf(entry: HostEntry, { code, stderr }: Ending, hasAnswered: boolean): HostFailure {
  const lines = stderr.split(/[\r\n]+/).filter((line) => line.trim());
  const said = (pattern: RegExp): string | undefined => lines.findLast((line) => pattern.test(line));
  const last = lines.at(-1) ?? `it ended with ${typeof code === 'number' ? `exit code ${code}` : code}`;
  if (hasAnswered) return failure('lost', code === 0 ? 'its daemon has stopped' : last);
  if (stderr.includes(NOT_FOUND_HERE))
    return failure('failed', `${entry.command?.[0] ?? 'ssh'} is not installed on this machine`);
  if (code === SSH_FAILED) return sshFailure(entry.ssh ?? 'HOST', said, last);
  if (said(/unknown command 'relay'/))
    return failure('incompatible', 'its mishkan-watchd is too old: it has no relay', UPGRADE);
  const path = said(new RegExp(`^${FOUND_AT}`))?.slice(FOUND_AT.length);
  if (path)
    return failure(
      'not_on_path',
      `${entry.command ? 'mishkan-watchd' : entry.program[0]} is not on the PATH of a non-interactive shell there`,
      `Add "program": ${JSON.stringify(path)} to its entry under hosts in config.json`,
    );
  if (said(/^(?:\S*\/)?env: .?node.?: No such file/))
    return failure(
      'not_on_path',
      'node is not on the PATH of a non-interactive shell there',
      'Name both in its entry under hosts in config.json: ["/path/to/node", "/path/to/mishkan-watchd"]',
    );
  const install = 'Install mishkan-watch there';
  if (stderr.includes(NOT_FOUND) && !entry.command)
    return failure('not_installed', `${entry.program[0]} is not installed there`, install);
  if (code === 127 || said(/executable file not found/))
    return failure('not_installed', last, `${install}, or name it by its whole path`);
  return failure('failed', last);
}

function sshFailure(
  destination: string,
  said: (pattern: RegExp) => string | undefined,
  last: string,
): HostFailure {
  if (said(/Host key verification failed/)) {
    const isChanged = said(/HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/);
    return failure(
      'host_key',
      isChanged ? 'its host key has changed' : 'its host key is not known',
      `Run ssh ${destination}, and check the key`,
    );
  }
  const denial = said(/Permission denied \(|Too many authentication failures/);
  if (denial)
    return failure(
      'refused',
      denial,
      `Make ssh ${destination} work without a prompt, as with ssh-copy-id and ssh-add`,
    );
  const fault = said(/Bad configuration option|Bad owner or permissions|line \d+: /);
  if (fault) return failure('failed', fault);
  return failure('unreachable', said(/^ssh: |open failed/) ?? last);
}
