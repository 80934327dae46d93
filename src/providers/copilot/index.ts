import { join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';

const NO_ROOT = 'Only needed for Copilot CLI. Run it once, or set COPILOT_HOME to the folder that it uses';

export const copilot = {
  id: 'copilot',
  name: 'Copilot CLI',
  variable: 'COPILOT_HOME',
  locate: (home, { COPILOT_HOME: moved }) => ({ root: resolve(moved || join(home, '.copilot')) }),
  checks: ({ root }) => [{ name: 'copilot_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async ({ root }, lister) => new (await import('./finder.ts')).Finder(root, lister),
  stores: {
    transcript: async () => (await import('./transcript.ts')).transcript,
    side_requests: async () => (await import('./side-requests.ts')).sideRequests,
    title: async () => (await import('./title.ts')).title,
  },
  resumeArgs: (session) => ['copilot', '--resume', session],
  detail: async () => (await import('./detail.ts')).detailReader,
  queries: async () => (await import('./queries.ts')).QUERIES,
} satisfies Provider;
