import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { finish, finished } from '../seen/support.js';
import { FakeSession } from '../support/claude.js';
import { farHome, hasSshd, nameHosts, startSshd, writeScript } from '../support/hosts.js';
import { startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { hostIs, quickHome, resultOf } from './support.js';

if (!hasSshd) console.warn('The tests of links over ssh are skipped: install openssh-server to run them.');

const processesWith = (text) =>
  `${execFileSync('ps', ['-A', '-ww', '-o', 'args='])}`.split('\n').filter((line) => line.includes(text));

describe.skipIf(!hasSshd)('through a real sshd', () => {
  test("a link forwards nothing whatever ssh's config says, and comes back after it is cut or frozen", async () => {
    const scratch = quickHome();
    const far = farHome(scratch);
    const options = [
      'ForwardAgent yes',
      'RequestTTY force',
      'RemoteCommand sleep 100',
      'StdinNull yes',
      'PermitLocalCommand yes',
      `LocalCommand touch ${scratch.path('ran')}`,
      `LocalForward ${scratch.path('l')} ${far.path('x')}`,
      `RemoteForward ${far.path('r')} ${scratch.path('x')}`,
      'ControlMaster auto',
      `ControlPath ${scratch.path('m')}`,
      'ControlPersist 5',
    ];
    const sshd = await startSshd(scratch, far, { options });
    scratch.env.SSH_AUTH_SOCK = scratch.path('a');
    const agent = createServer((socket) => socket.destroy()).listen(scratch.env.SSH_AUTH_SOCK);
    await once(agent, 'listening');
    scratch.onCleanup(() => agent.close());
    far.write('.loginrc', `echo 'Welcome! {"type":"reply"'; printf 'No line break'`);
    const session = new FakeSession(far);
    session.append(session.prompt()).register();
    const over = new FakeSession(far);
    finish(over.append(over.prompt()));
    const { daemon, client } = await startDaemon(scratch);
    expect(await resultOf(client, { op: 'host', name: '-oProxyCommand=false' })).toContain(
      'expected an ssh destination',
    );
    expect(await resultOf(client, { op: 'host', name: 'devbox' })).toEqual({ name: 'devbox' });
    expect(await hostIs(client, 'devbox', 'up')).toMatchObject({
      ssh: 'devbox',
      clock_ahead_ms: 0,
      period: 'all',
    });
    const row = () => client.state.sessions[`${session.id}@devbox`];
    expect(row()).toMatchObject({ status: 'busy', stale: false });
    expect(client.state.sessions[`${over.id}@devbox`].resume).toMatch(
      /^ssh -t devbox '\$SHELL -lic .*claude --resume/,
    );
    expect(readFileSync(sshd.file('environment'), 'utf8')).not.toMatch(/SSH_AUTH_SOCK|SSH_TTY/);
    expect(
      [scratch.path('ran'), scratch.path('l'), scratch.path('m'), far.path('r')].filter(existsSync),
    ).toEqual([]);

    sshd.cut();
    await hostIs(client, 'devbox', 'unreachable');
    expect(row()).toMatchObject({ status: 'busy', attention: null, stale: true });
    finish(session.register({ status: 'idle' }));
    sshd.mend();
    await hostIs(client, 'devbox', 'up');
    expect(row()).toMatchObject({ attention: { kind: 'done' }, stale: false });

    sshd.freeze();
    const asked = resultOf(client, { op: 'detail', session: `${session.id}@devbox` });
    expect((await client.sync()).hosts.devbox).toMatchObject({ state: 'down', failure: { kind: 'silent' } });
    expect(row().stale).toBe(true);
    expect(await asked).toBe('devbox is down: it has stopped answering');
    // It stays frozen, so only a new connection can do this.
    await hostIs(client, 'devbox', 'up');

    sshd.freeze();
    expect(processesWith(scratch.path('ssh/config'))).toHaveLength(1);
    daemon.kill('SIGKILL');
    await until(() => processesWith(scratch.path('ssh/config')).length === 0);
  });

  test('each way of failing is told apart', async () => {
    const scratch = quickHome();
    const far = farHome(scratch);
    const sshd = await startSshd(scratch, far, { options: ['LogLevel QUIET'] });
    const session = finished(far, 'There');
    const knownHosts = readFileSync(sshd.file('known_hosts'), 'utf8');
    const userKey = readFileSync(sshd.file('authorized_keys'), 'utf8');
    writeFileSync(sshd.file('known_hosts'), '');
    nameHosts(scratch, { devbox: sshd.entry });
    const { client } = await startDaemon(scratch, []);
    const failsWith = (failure) =>
      expect
        .poll(async () => {
          await client.request({ op: 'host', name: 'devbox' });
          return (await client.sync()).hosts.devbox.failure;
        })
        .toMatchObject(failure);

    await failsWith({ kind: 'host_key', cause: 'its host key is not known' });
    expect(readFileSync(sshd.file('known_hosts'), 'utf8')).toBe('');
    writeFileSync(sshd.file('known_hosts'), `devbox ${userKey}`);
    await failsWith({ kind: 'host_key', cause: 'its host key has changed' });
    writeFileSync(sshd.file('known_hosts'), knownHosts);
    writeFileSync(sshd.file('authorized_keys'), '');
    await failsWith({ kind: 'refused', cause: expect.stringContaining('Permission denied') });
    writeFileSync(sshd.file('authorized_keys'), userKey);

    const program = far.path('my tools/mishkan-watchd');
    mkdirSync(far.path('my tools'));
    renameSync(far.path('bin/mishkan-watchd'), program);
    writeScript(far, 'bin/mishkan-watchd', `echo "error: unknown command '$1'" >&2; exit 2`);
    await failsWith({ kind: 'incompatible' });
    rmSync(far.path('bin/mishkan-watchd'));
    // A developer may have it installed in a folder that is searched for every user.
    if (!['/usr/local/bin', '/opt/homebrew/bin'].some((folder) => existsSync(`${folder}/mishkan-watchd`))) {
      await failsWith({ kind: 'not_installed' });
      far.write('.profile', 'PATH="$HOME/my tools:$PATH"');
      await failsWith({ kind: 'not_on_path', remedy: expect.stringContaining(`"program": "${program}"`) });
    }
    // As under nvm, the program needs a Node that lies beside it.
    renameSync(program, far.path('my tools/its-node'));
    writeScript(far, 'my tools/mishkan-watchd', 'exec its-node "$@"');
    nameHosts(scratch, { devbox: { ssh: 'devbox', program: '~/my tools/mishkan-watchd' } });
    await hostIs(client, 'devbox', 'up');
    expect(Object.keys(client.state.sessions)).toEqual([`${session.id}@devbox`]);
  });
});
