import { PROVIDERS } from '../../src/providers/index.ts';
import { openServer } from './panes.js';
import { Scratch } from './scratch.js';

const SERVERS = [
  ['codex', 'app-server', '--managed-daemon'],
  ['gemini', '--acp'],
  ['opencode', 'serve'],
];

/**
 * The suite's global set-up. A developer has agents running, so every test runs beside a stand-in of each client, in a
 * terminal, in this checkout and with another HOME. Should the suite be killed, they go by themselves within two hours.
 */
export default async function startOtherClients() {
  const scratch = new Scratch();
  const { tmux } = await openServer(scratch);
  for (const [name, ...args] of [...PROVIDERS.map(({ id }) => [id]), ...SERVERS]) {
    const script = scratch.write(`bin/${name}`, 'read -t 7200');
    const asNode = ['bash', '-c', 'exec -a node bash "$@"', 'bash'];
    await tmux('new-window', '-d', '-c', process.cwd(), ...asNode, script, ...args);
  }
  await tmux('kill-window', '-t', 'work:0');
  return () => scratch.remove();
}
