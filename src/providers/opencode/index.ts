import { dirname, join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { type OpenCodePaths, refOf } from './layout.ts';
import { screen } from './screen.ts';

const NO_ROOT = 'Optional: run OpenCode once, or set XDG_DATA_HOME as it has it';

export const opencode = {
  id: 'opencode',
  name: 'OpenCode',
  variable: 'XDG_DATA_HOME',
  locate(home, { XDG_DATA_HOME: moved, OPENCODE_DB: named }) {
    const root = resolve(moved || join(home, '.local/share'), 'opencode');
    return { root, database: named ? resolve(root, named) : '' };
  },
  checks: ({ root }) => [{ name: 'opencode_dir', path: root, needed: false, remedy: NO_ROOT }],
  finder: async (paths, lister) => new (await import('./finder.ts')).Finder(paths, lister),
  stores: {
    whole_transcript: async () => (await import('./stores.ts')).transcript,
    agent_meta: async () => (await import('./stores.ts')).agentMeta,
  },
  resumeArgs: (session) => ['opencode', '-s', session],
  resumeVariables({ root }, transcript) {
    const usual = join(root, 'opencode.db');
    const database = transcript ? refOf(transcript).database : usual;
    return { XDG_DATA_HOME: dirname(root), ...(database !== usual && { OPENCODE_DB: database }) };
  },
  screen,
  detail: async () => (await import('./detail.ts')).detailReader,
  queries: async () => (await import('./driver/queries.ts')).QUERIES,
} satisfies Provider<OpenCodePaths>;
