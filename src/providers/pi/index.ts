import { resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { expandHome } from './layout.ts';
import { screen } from './screen.ts';

const NO_ROOT = 'Only needed for Pi. Run it once, or set PI_CODING_AGENT_DIR to its folder';

export const pi: Provider = {
  id: 'pi',
  name: 'Pi',
  variable: 'PI_CODING_AGENT_DIR',
  locate: (home, { PI_CODING_AGENT_DIR: moved, PI_CODING_AGENT_SESSION_DIR: flat }) => ({
    root: resolve(expandHome(moved || '~/.pi/agent', home)),
    home,
    ...(flat && { flat: expandHome(flat, home) }),
  }),
  checks: ({ root }) => [{ name: 'pi_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async (paths, lister) => new (await import('./finder.ts')).Finder(paths, lister),
  stores: { transcript: async () => (await import('./transcript.ts')).transcript },
  resumeArgs: (session) => ['pi', '--session', session],
  resumeVariables: ({ root, flat }, transcript) => ({
    PI_CODING_AGENT_DIR: root,
    ...(flat && transcript?.startsWith(resolve(flat)) && { PI_CODING_AGENT_SESSION_DIR: flat }),
  }),
  screen,
  detail: async () => (await import('./detail.ts')).detailReader,
};
