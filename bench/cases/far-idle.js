import { setTimeout as pause } from 'node:timers/promises';
import { FakeSession } from '../../test/support/claude.js';
import { farHome, hasSshd, nameHosts, startSshd } from '../../test/support/hosts.js';
import { startDaemon } from '../../test/support/programs.js';
import { until } from '../../test/support/until.js';
import { cpuMs, familyOf, rssMb, SETTLE_MS } from '../measure.js';
import { work } from '../viewer-team.js';

const HOSTS = 20;
const SESSIONS_EACH = 10;
const CALLS_EACH = 25;
const IDLE_MS = 60_000;

/** A daemon with 20 hosts, each a daemon of its own beyond a real sshd, beside a daemon with none. Neither has sessions itself. */
export default async function ({ scratch, report }) {
  if (!hasSshd) return console.log('  Skipped: it needs openssh-server.');
  const home = scratch();
  const alone = await startDaemon(scratch(), [], { keepFrames: false });
  const hosts = {};
  for (let n = 0; n < HOSTS; n++) {
    const far = farHome(home);
    for (let slot = 1; slot <= SESSIONS_EACH; slot++) {
      const session = new FakeSession(far, { cwd: `/work/project-${slot}` });
      const calls = Array.from({ length: CALLS_EACH }, () => work(session)).flat();
      session.append(session.prompt(), ...calls, session.reply()).register({ slot, status: 'idle' });
    }
    hosts[`host${n}`] = (await startSshd(home, far, { name: `host${n}` })).entry;
    // One by one, since here they all share this machine's cores.
    await startDaemon(far, [], { keepFrames: false }).then(({ client }) => client.socket.destroy());
  }
  nameHosts(home, hosts);
  const { daemon, client } = await startDaemon(home, [], { keepFrames: false });
  const heard = () => Object.values(client.state.sessions).filter(({ stale }) => !stale).length;
  await until(
    () => heard() === HOSTS * SESSIONS_EACH,
    () => JSON.stringify(client.state.hosts),
  );
  await pause(SETTLE_MS);

  const [, ...ssh] = familyOf(daemon.pid);
  const groups = [[daemon.pid], [alone.daemon.pid], ssh];
  const usedMs = () => groups.map((pids) => pids.reduce((sum, pid) => sum + cpuMs(pid), 0));
  const before = usedMs();
  await pause(IDLE_MS);
  const [linkedCpu, aloneCpu, sshCpu] = usedMs().map((ms, at) => (100 * (ms - before[at])) / IDLE_MS);
  const [linkedMb, aloneMb, sshMb] = groups.map((pids) => rssMb(...pids));
  report('sessions still heard', heard(), '', { atLeast: HOSTS * SESSIONS_EACH });
  report('20 hosts of 10 sessions, idle: the daemon, CPU', linkedCpu, '%', { atMost: 2 });
  report('  with no host', aloneCpu, '%');
  report('  RSS more than with no host', linkedMb - aloneMb, 'MB', { atMost: 60 });
  report(`its ${ssh.length} ssh processes, CPU`, sshCpu, '%');
  report('  RSS, with their shared pages counted for each', sshMb, 'MB');
}
