import { dirname, join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { screen } from './screen.ts';

const NO_ROOT = 'Only needed for Gemini CLI. Run it once, or set GEMINI_CLI_HOME to the home that it uses';
const HOOK_TIMEOUT_MS = 10_000;

/** Under macOS's Seatbelt (`gemini -s`) the client keeps its sessions here. Its settings stay in the root. */
const sandboxRootOf = (root: string): string => join(dirname(root), '.cache/.gemini');

export const gemini = {
  id: 'gemini',
  name: 'Gemini CLI',
  variable: 'GEMINI_CLI_HOME',
  locate: (home, { GEMINI_CLI_HOME: moved }) => ({ root: resolve(moved || home, '.gemini') }),
  checks: ({ root }) => [{ name: 'gemini_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async ({ root }, lister) =>
    new (await import('./finder.ts')).Finder([root, sandboxRootOf(root)], lister),
  stores: {
    transcript: async () => (await import('./transcript.ts')).transcript,
    whole_transcript: async () => (await import('./transcript.ts')).wholeTranscript,
  },
  resumeArgs: (session) => ['gemini', '--resume', session],
  resumeVariables: ({ root }, transcript) => ({
    GEMINI_CLI_HOME: dirname(root),
    ...(transcript?.startsWith(`${sandboxRootOf(root)}/`) && { GEMINI_SANDBOX: 'sandbox-exec' }),
  }),
  screen,
  hooks: {
    settingsPath: ({ root }) => join(root, 'settings.json'),
    payloads: () => import('./hook-payload.ts'),
    entry: (command) => ({ type: 'command', name: 'mishkan-watch', command, timeout: HOOK_TIMEOUT_MS }),
    allowsComments: true,
    afterInstall: 'Gemini CLI reads its hooks when it starts, so restart the sessions that are open.',
  },
  detail: async (_paths, index) => (await import('./detail.ts')).detailReader(index),
} satisfies Provider;
