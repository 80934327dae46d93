import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Program } from '../../os/processes.ts';

const TEXT = { type: 'string' } as const;
/** The options that take a value, which is then no subcommand. */
const OPTIONS = {
  cd: { ...TEXT, short: 'C' },
  config: { ...TEXT, short: 'c' },
  image: { ...TEXT, short: 'i' },
  model: { ...TEXT, short: 'm' },
  profile: { ...TEXT, short: 'p' },
  sandbox: { ...TEXT, short: 's' },
  'ask-for-approval': { ...TEXT, short: 'a' },
  'add-dir': TEXT,
  'local-provider': TEXT,
  'remote-auth-token-env': TEXT,
  remote: TEXT,
  enable: TEXT,
  disable: TEXT,
  env: TEXT,
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'V' },
} as const;

const SERVERS = new Set(['app-server', 'mcp-server', 'exec-server', 'remote-control']);
/** Any other first word is `resume`, `fork`, `agents` or a prompt, and opens the terminal's interface. */
const BATCH = new Set(
  `exec e review login logout mcp plugin completion update doctor sandbox debug queue archive unarchive delete
   migrate-rollouts migrate-nfs-db features help apply a cloud`.split(/\s+/),
);

/** What a Codex process was started as. */
export interface Invocation {
  mode: 'interactive' | 'server' | 'batch';
  folder: string | null;
  resumes: boolean;
  /** The thread, or its title, that it resumes. The one that `fork` names is not the one that it shows. */
  resumed: string | undefined;
}

export function invocationOf({ args, cwd }: Pick<Program, 'args' | 'cwd'>): Invocation {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, strict: false });
  const [command = '', operand] = positionals;
  const isBatch = BATCH.has(command) || values.help || values.version || values.cloud;
  const resumes = command === 'resume';
  return {
    mode: SERVERS.has(command) ? 'server' : isBatch ? 'batch' : 'interactive',
    folder: cwd && resolve(cwd, typeof values.cd === 'string' ? values.cd : ''),
    resumes,
    resumed: resumes ? operand : undefined,
  };
}
