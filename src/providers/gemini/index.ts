import { dirname, join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { screen } from './screen.ts';

const NO_ROOT = 'Only needed for Gemini CLI. Run it once, or set GEMINI_CLI_HOME to the home that it uses';
const HOOK_TIMEOUT_MS = 10_000;

export const gemini = {
  id: 'gemini',
  name: 'Gemini CLI',
  variable: 'GEMINI_CLI_HOME',
  locate: (home, { GEMINI_CLI_HOME: moved }) => ({ root: resolve(moved || home, '.gemini') }),
  checks: ({ root }) => [{ name: 'gemini_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async ({ root }, lister) => new (await import('./finder.ts')).Finder(root, lister),
  stores: {
    transcript: async () => (await import('./transcript.ts')).transcript,
    whole_transcript: async () => (await import('./transcript.ts')).wholeTranscript,
  },
  resumeArgs: (session) => ['gemini', '--resume', session],
  resumeVariables: ({ root }) => ({ GEMINI_CLI_HOME: dirname(root) }),
  screen,
  hooks: {
    settingsPath: ({ root }) => join(root, 'settings.json'),
    payloads: () => import('./hook-payload.ts'),
    entry: (command) => ({ type: 'command', name: 'mishkan-watch', command, timeout: HOOK_TIMEOUT_MS }),
    allowsComments: true,
    afterInstall: 'Gemini CLI reads its hooks when it starts, so restart the sessions that are open.',
  },
  detail: async ({ root }, index) => (await import('./detail.ts')).detailReader(root, index),
} satisfies Provider;
