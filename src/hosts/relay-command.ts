import { cutoffMs } from '../model/since.ts';
import type { HostEntry } from './entries.ts';

/** These go before the user's config, and so win over it. Nothing here touches the checking of host keys. */
const SSH_OPTIONS = [
  // An ssh before 8.7 lacks the last three. A shorter list here would displace the user's own.
  'IgnoreUnknown=*',
  'BatchMode=yes',
  'ConnectTimeout=10',
  // With QUIET, ssh would not say why it failed.
  'LogLevel=ERROR',
  'ClearAllForwardings=yes',
  'Tunnel=no',
  'PermitLocalCommand=no',
  'RemoteCommand=none',
  // It uses a master that is there. If it became one, the user's logins would end with the link.
  'ControlMaster=no',
  'SessionType=default',
  'StdinNull=no',
  'ForkAfterAuthentication=no',
];
/** No terminal, and no forwarding of the agent, of X11 or of Kerberos tickets. */
const SSH_FLAGS = ['-T', '-a', '-x', '-k'];

/** What the far script says on stderr when the program is not on its PATH, and then when it finds it elsewhere. */
export const NOT_FOUND = 'mishkan-watch: not found';
export const FOUND_AT = 'mishkan-watch: found at ';

/** Where version managers and package managers install programs that only a login script puts on the PATH. */
const USUAL_FOLDERS = [
  '"$HOME"/.nvm/versions/node/*/bin',
  '"$HOME"/.local/share/fnm/node-versions/*/installation/bin',
  '"$HOME"/.local/share/mise/installs/node/*/bin',
  '"$HOME"/.asdf/installs/nodejs/*/bin',
  '"$HOME"/.volta/bin',
  '"$HOME"/.npm-global/bin',
  '"$HOME"/.local/bin',
  '/opt/homebrew/bin',
  '/usr/local/bin',
];

const searchFor = (name: string): string =>
  [
    `for d in ${USUAL_FOLDERS.join(' ')}; do [ -x "$d/${name}" ] && f="$d/${name}"; done`,
    `[ -n "$f" ] || f=$("$SHELL" -l -i -c "command -v ${name}" </dev/null 2>/dev/null | tail -n 1)`,
    `[ -x "$f" ] && echo "${FOUND_AT}$f" >&2`,
  ].join('; ');

/** One line for `sh`, with no single quote, backslash or `!`, so that any login shell passes it on unchanged. */
function farScript(program: string[], args: string[]): string {
  const [first = '', ...rest] = [...program, ...args].map((word) =>
    /^[\w./-]+$/.test(word) ? word : `"${word.replace(/^~(?=\/)/, '$HOME')}"`,
  );
  const isPath = first.includes('/');
  return [
    // The program starts with `env node`, and under nvm its Node lies beside it.
    ...(isPath ? [`PATH=$(dirname ${first}):$PATH`] : []),
    `command -v ${first} >/dev/null || { echo "${NOT_FOUND}" >&2; f=; ${searchFor('mishkan-watchd')}; exit 127; }`,
    `exec ${[first, ...rest].join(' ')}`,
  ].join('; ');
}

/** The command that gives a stream to a host's daemon. A period of more than the usual day is passed on. */
export function relayCommand(entry: HostEntry, since: string, nowMs = Date.now()): string[] {
  const period = cutoffMs(since, nowMs) < cutoffMs('24h', nowMs) ? ['--since', since] : [];
  if (entry.command) return entry.command.at(-1) === 'relay' ? [...entry.command, ...period] : entry.command;
  const options = SSH_OPTIONS.flatMap((option) => ['-o', option]);
  return [
    'ssh',
    ...SSH_FLAGS,
    ...options,
    '--',
    entry.ssh,
    `exec sh -c '${farScript(entry.program, ['relay', ...period])}'`,
  ];
}
