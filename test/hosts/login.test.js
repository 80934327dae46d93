import { execFileSync } from 'node:child_process';
import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { attachAdvice } from '../../src/hosts/login/attach.ts';
import { entranceOf, hasEntered } from '../../src/hosts/login/container-exec.ts';
import { sshLoginOf } from '../../src/hosts/login/ssh-arguments.ts';
import { scratchHome } from '../support/home.js';
import { farHome, hasSshd, startSshd } from '../support/hosts.js';
import { openServer } from '../support/panes.js';
import { run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

const words = (text) => text.split(' ');

test.each([
  ['ssh devbox', '-- devbox'],
  ['/usr/bin/ssh -Ap2222 -i key -l me devbox -v', '-p 2222 -l me -- devbox'],
  ['ssh -J devbox other', '-J devbox -- other'],
  ['ssh other -t ssh -N devbox', '-- other'],
  ['ssh -E log -oUser=me -- devbox', '-o User=me -- devbox'],
  ['ssh -NL 80:localhost:80 devbox', null],
  ['ssh -W [other]:22 devbox', null],
  ['ssh -T devbox mishkan-watchd relay', null],
  ['ssh -V', null],
  ['sshfs devbox: mnt', null],
  ['mosh-client -# me@devbox -- tmux new -A | 127.0.0.1 60001', '-- me@devbox'],
  ['mosh-client -# -n -p 60010 --predict never --server=x devbox | 127.0.0.1 60010', '-- devbox'],
  ['mosh-client -# --ssh=ssh -p 2222 --no-init devbox | 127.0.0.1 60001', '-p 2222 -- devbox'],
])('%s is logged in at %s', (line, address) => {
  expect(sshLoginOf(words(line))?.address.join(' ') ?? null).toBe(address);
});

test.each([
  ['docker exec -i box mishkan-watchd relay', '/usr/bin/docker exec -ti box bash', true],
  ['docker exec -i box mishkan-watchd relay', 'docker exec -i box mishkan-watchd relay', false],
  ['docker exec -i box mishkan-watchd relay', 'docker exec -it other bash', false],
  ['kubectl -n dev exec -i pod -- mishkan-watchd relay', 'kubectl -n dev exec -it pod -- sh', true],
  ['kubectl -n dev exec -i pod -- mishkan-watchd relay', 'kubectl -n prod exec -it pod -- sh', false],
])('for %s, %s is a login: %s', (command, line, isLogin) => {
  expect(hasEntered(entranceOf(words(command)), words(line))).toBe(isLogin);
});

test('the command that attaches gives the far tmux its words, and neither shell anything to run', () => {
  const socket = `/tmp/it's $(echo x) "a"; \\ b`;
  const adviceFor = (route, pane) =>
    attachAdvice('box', { ssh: null, command: null, ...route }, { socket, id: '%3', ...pane });
  const standIns = `tmux() { printf '%s\\n' "$@"; }; ssh() { shift 2; eval "$*"; }; docker() { shift 3; "$@"; };`;
  for (const route of [{ ssh: 'me@box' }, { command: words('docker exec -i box mishkan-watchd relay') }]) {
    const printed = execFileSync('sh', ['-c', standIns + adviceFor(route).replace('run:', '')]);
    expect(`${printed}`).toBe(`-S\n${socket}\nattach\n-t\n%3\n`);
  }
  expect(adviceFor({ command: ['./tunnel'] }, { socket: '/s' })).toBe('on box, run: tmux -S /s attach -t %3');
  for (const pane of [{ id: '%3; x' }, { socket: '-x' }]) expect(adviceFor({ ssh: 'box' }, pane)).toBeNull();
});

test.skipIf(!hasSshd)(
  'jump goes to the one pane that is logged in to the host, and else prints a command',
  async () => {
    const scratch = scratchHome();
    const far = farHome(scratch);
    const { connections } = await startSshd(scratch, far);
    const farServer = await openServer(far);
    const agent = await farServer.agent({ status: 'waiting', waitingFor: 'permission prompt' });
    const server = await openServer(scratch);
    const client = await server.attach();
    const daemon = await startDaemon(scratch, ['--host', 'devbox']);
    await until(
      async () => (await daemon.client.sync()).sessions[`${agent.id}@devbox`]?.pane,
      () => JSON.stringify([daemon.client.state.hosts, daemon.client.state.sessions]),
    );
    const jump = () => run(scratch, 'mishkan-watch', ['jump'], { env: client.env });
    async function open(command) {
      const before = connections.size;
      const pane = await server.tmux('new-window', '-d', '-t', 'work:', '-P', '-F', '#{pane_id}', command);
      await until(() => connections.size > before);
      return pane;
    }

    await open('ssh -N devbox');
    await open('ssh devbox cat');
    const { stderr } = await jump();
    expect(stderr).toContain('found no pane that is logged in to devbox; run: ssh -t devbox ');
    expect(await client.shownPane()).toBe(client.ownPane);

    // The test's login has no TERM.
    const login = await open(stderr.split('run: ')[1].replace(" '", " TERM=xterm '"));
    await expect.poll(() => farServer.tmux('list-clients', '-F', '#{pane_id}')).toBe(agent.paneId);
    expect(await jump()).toMatchObject({ exitCode: 0, stderr: '' });
    expect(await client.shownPane()).toBe(login);

    await open(`ssh -tl ${userInfo().username} devbox cat`);
    expect((await jump()).stderr).toMatch(/2 panes are logged in to devbox \(work:\d, work:\d\); run: ssh /);
  },
);
