import { join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { screen } from './screen.ts';
import { rootsIn } from '../roots.ts';

const NO_ROOT = 'Nothing to do, unless you use Codex: then set CODEX_HOME to its folder';

export const codex: Provider = {
  id: 'codex',
  name: 'Codex',
  variable: 'CODEX_HOME',
  locate(home, { CODEX_HOME: moved }) {
    const [root = resolve(home, '.codex'), ...others] = moved ? rootsIn(moved) : [];
    return { root, otherRoots: JSON.stringify(others) };
  },
  eachRoot: ({ root: first, otherRoots = '[]' }) =>
    [first, ...(JSON.parse(otherRoots) as string[])].map((root) => ({ root })),
  checks: ({ root }) => [{ name: 'codex_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async ({ root }, lister) => new (await import('./finder.ts')).Finder(root, lister),
  stores: {
    transcript: async () => (await import('./rollout.ts')).rollout,
    whole_transcript: async () => (await import('./compressed.ts')).compressedRollout,
    title: async () => (await import('./titles.ts')).titleStore,
  },
  resumeArgs: (session) => ['codex', 'resume', session],
  // Without a folder, Codex asks for one and proposes the one that is gone.
  resumeElsewhereArgs: (session) => ['codex', 'resume', session, '-C', '.'],
  screen,
  hooks: {
    settingsPath: ({ root }) => join(root, 'hooks.json'),
    payloads: () => import('./hook-payload.ts'),
    afterInstall: 'Codex runs new hooks only once you trust them. It asks at its next start.',
  },
  detail: async () => (await import('./detail.ts')).detailReader,
};
