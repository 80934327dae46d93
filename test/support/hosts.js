// Other machines: each is a scratch home of its own, reached by a command or through a real sshd on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { createServer } from 'node:net';
import { type, userInfo } from 'node:os';
import { fileURLToPath } from 'node:url';
import { bin, stopDaemon } from './programs.js';
import { Scratch } from './scratch.js';

const SSH = '/usr/bin/ssh';
const SSHD = '/usr/sbin/sshd';

export const hasSshd = existsSync(SSH) && existsSync(SSHD);

const quoted = (word) => `'${word.replaceAll("'", String.raw`'\''`)}'`;
const assignments = ({ env }) => Object.entries(env).map(([name, value]) => `${name}=${value}`);

/** Writes a shell script below a home, whole, as it may be running. */
export function writeScript(home, path, text) {
  chmodSync(home.write(`${path}.new`, `#!/bin/sh\n${text}\n`), 0o755);
  renameSync(home.path(`${path}.new`), home.path(path));
  return home.path(path);
}

/** Another machine's home. It goes, with any daemon in it, after all that is started in `scratch` from now on. */
export function farHome(scratch) {
  const far = new Scratch();
  mkdirSync(far.claude);
  scratch.onCleanup(() => stopDaemon(far).then(() => far.remove()));
  return far;
}

/** Sets a far home's clock ahead. The first call must come before its entry is made. */
export function setClockAhead(far, ms) {
  renameSync(far.write('clock.new', `${ms}`), far.path('clock'));
  const preload = fileURLToPath(new URL('skewed-clock.cjs', import.meta.url));
  Object.assign(far.env, { CLOCK_AHEAD_FILE: far.path('clock'), NODE_OPTIONS: `--require ${preload}` });
}

/** An entry that runs a relay in a far home. `before` is a command to run it under, such as unshare. */
export function byCommand(far, before = []) {
  const command = ['env', '-i', ...assignments(far), process.execPath, bin('mishkan-watchd')];
  const script = `[ -e ${quoted(far.path('unplugged'))} ] && echo 'no route' >&2 && exit 255
exec ${command.map(quoted).join(' ')} "$@"`;
  return { command: [...before, writeScript(far, 'bin/mishkan-watchd', script), 'relay'] };
}

/** Cuts the link of `byCommand`, and keeps it down until what this resolves to is called. */
export async function unplug(far) {
  far.write('unplugged', '');
  await stopDaemon(far);
  return () => renameSync(far.path('unplugged'), far.path('plugged'));
}

/** Writes config.json with these hosts. */
export function nameHosts(scratch, hosts) {
  const path = '.config/mishkan-watch/config.json';
  chmodSync(scratch.write(`${path}.new`, { hosts }), 0o600);
  renameSync(scratch.path(`${path}.new`), scratch.path(path));
}

function makeKey(path) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'test', '-f', path]);
  return readFileSync(`${path}.pub`, 'utf8');
}

/**
 * Makes `ssh devbox` in `scratch` log in to a far home. ssh and sshd both take the home from the passwd file, whatever
 * HOME says, so a wrapper on the PATH gives ssh its config, and sshd forces a command that sets the environment.
 * A login reads the far home's `.loginrc`, and has its `bin` on the PATH. `options` are further lines of ssh_config.
 */
export async function startSshd(scratch, far, { name = 'devbox', options = [] } = {}) {
  const file = (base) => far.path('sshd', base);
  byCommand(far);
  const environment = [...assignments(far), `PATH=${far.path('bin')}:/usr/bin:/bin`, 'SHELL=/bin/sh'];
  const login = writeScript(
    far,
    'sshd/login',
    `cd ${quoted(far.home)} && env > sshd/environment && { [ ! -f .loginrc ] || . ./.loginrc; }
exec env -i ${environment.map(quoted).join(' ')} /bin/sh -c "$SSH_ORIGINAL_COMMAND"`,
  );
  const hostKey = makeKey(file('host_key'));
  far.write('sshd/authorized_keys', makeKey(file('user_key')));
  far.write('sshd/known_hosts', `${name} ${hostKey}`);
  const serverConfig = [
    `HostKey ${file('host_key')}`,
    `AuthorizedKeysFile ${file('authorized_keys')}`,
    `ForceCommand ${login}`,
    `SetEnv HOME=${far.home} ZDOTDIR=${far.home}`,
    'PermitUserRC no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'StrictModes no',
    'UsePAM no',
  ];
  far.write('sshd/sshd_config', serverConfig.join('\n'));
  // As root, Linux's sshd needs this empty folder, which its service would have made. `process.platform` cannot tell,
  // as some tests have Linux pass for macOS.
  if (process.getuid() === 0 && type() === 'Linux') mkdirSync('/run/sshd', { recursive: true });

  // One sshd for each connection, as under inetd. The bytes pass through here, where they can be held up or cut off.
  const connections = new Set();
  let isRefusing = false;
  const server = createServer((socket) => {
    if (isRefusing) return socket.destroy();
    const sshd = spawn(SSHD, ['-i', '-f', file('sshd_config'), '-E', file('log')], {
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const connection = { socket, sshd };
    const end = () => {
      connections.delete(connection);
      for (const stream of [socket, sshd.stdin, sshd.stdout]) stream.destroy();
    };
    connections.add(connection);
    socket.setNoDelay().on('error', end).on('close', end).pipe(sshd.stdin).on('error', end);
    sshd.stdout.pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clientConfig = [
    `Host ${name}`,
    ...options,
    'HostName 127.0.0.1',
    `Port ${server.address().port}`,
    `HostKeyAlias ${name}`,
    `User ${userInfo().username}`,
    `IdentityFile ${file('user_key')}`,
    'IdentitiesOnly yes',
    `UserKnownHostsFile ${file('known_hosts')}`,
    'GlobalKnownHostsFile /dev/null',
  ];
  scratch.write(`ssh/${name}.conf`, clientConfig.join('\n'));
  // Any other destination fails without a look-up or a connection.
  const config = scratch.write(
    'ssh/config',
    `Include ${scratch.path('ssh')}/*.conf\nMatch !host 127.0.0.1\nProxyCommand false\n`,
  );
  writeScript(scratch, 'ssh/bin/ssh', `exec ${SSH} -F ${quoted(config)} "$@"`);
  scratch.env.PATH = `${scratch.path('ssh/bin')}:${scratch.env.PATH}`;
  delete scratch.env.SSH_AUTH_SOCK;

  const cut = () => {
    isRefusing = true;
    for (const { socket } of connections) socket.destroy();
  };
  scratch.onCleanup(() => (cut(), server.close()));
  return {
    entry: { ssh: name },
    file,
    connections,
    cut,
    /** Nothing more arrives from the far side, and nothing says so. */
    freeze: () => connections.forEach(({ sshd }) => sshd.stdout.unpipe()),
    thaw: () => connections.forEach(({ socket, sshd }) => sshd.stdout.pipe(socket)),
    mend: () => (isRefusing = false),
  };
}
