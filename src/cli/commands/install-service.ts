import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { Option } from 'commander';
import { PROVIDERS } from '../../providers/index.ts';
import type { Paths } from '../../providers/provider.ts';
import { UserError } from '../errors.ts';
import { daemonCommand, transientWarning } from '../installed.ts';
import type { Command } from '../program.ts';
import { MANAGERS, type Service } from '../service-managers.ts';
import type { Settings } from '../settings.ts';
import { fullPath } from '../start-folder.ts';
import { editUserFile, readUserFile } from '../user-file.ts';

interface Options {
  manager: 'systemd' | 'launchd';
  dryRun?: boolean;
}

/** The daemon as this shell would start it, with every path in full, since a service has neither its folder nor its environment. */
function serviceOf({ config, socket, flags }: Settings, env: NodeJS.ProcessEnv): Service {
  const { log_dir, projects_dir } = config.roots;
  const options = [
    flags.socket && ['--socket', socket],
    flags.logDir && ['--log-dir', log_dir],
    flags.projectsDir && ['--projects-dir', projects_dir],
    flags.since && ['--since', flags.since],
  ];
  const variables = {
    // For git and tmux. npm puts folders of its own in front, which do not last.
    PATH: env.PATH?.split(delimiter)
      .filter((folder) => isAbsolute(folder) && !folder.includes('/node_modules/'))
      .join(delimiter),
    ...Object.fromEntries(
      PROVIDERS.map(({ id, variable, eachRoot }) => {
        const value = env[variable];
        const paths = config.paths[id] as Paths;
        const roots = eachRoot?.(paths).map(({ root }) => root);
        return [variable, value && (roots?.join(',') ?? fullPath(value))];
      }),
    ),
    MISHKAN_LOG_DIR: env.MISHKAN_LOG_DIR && log_dir,
    AGENT_TTY_HOME: env.AGENT_TTY_HOME && config.terminalHome,
    XDG_STATE_HOME: env.XDG_STATE_HOME,
    TMUX_TMPDIR: env.TMUX_TMPDIR,
    CLAUDE_CODE_TMPDIR: env.CLAUDE_CODE_TMPDIR && fullPath(env.CLAUDE_CODE_TMPDIR),
    OPENCODE_DB: env.OPENCODE_DB,
    PI_CODING_AGENT_SESSION_DIR: env.PI_CODING_AGENT_SESSION_DIR,
    GRAPHIFY_OUT: env.GRAPHIFY_OUT,
  };
  return {
    command: [...daemonCommand(), 'start', ...options.flatMap((option) => option || [])],
    env: Object.entries(variables).filter((entry): entry is [string, string] => Boolean(entry[1])),
    home: homedir(),
  };
}

function write(path: string, text: string): string {
  try {
    if (readUserFile(path) === text) return `${path} is up to date.`;
    const backup = editUserFile(path, () => text);
    return backup ? `Wrote ${path}\nThe file as it was: ${backup}` : `Wrote ${path}`;
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${(error as Error).message}`);
  }
}

function installService(settings: Settings, name: keyof typeof MANAGERS, dryRun: boolean): void {
  const manager = MANAGERS[name];
  const service = serviceOf(settings, process.env);
  const path = manager.path(service.home, process.env);
  const text = manager.text(service);
  if (dryRun) {
    process.stdout.write(text);
    return console.error(`Dry run: ${path} was not written.`);
  }
  const steps = Object.entries(manager.steps(path, service.home)).map(([why, step]) => `${why}:\n  ${step}`);
  console.log([`${write(path, text)}\nNothing was started.`, ...steps].join('\n\n'));
  const warning = transientWarning();
  if (warning) console.error(warning);
}

export function register(program: Command): void {
  program
    .command('install-service')
    .description('write a systemd user unit or a launchd agent for the daemon; it starts nothing')
    .addOption(
      new Option('--manager <name>', 'the service manager')
        .choices(['systemd', 'launchd'])
        .default(process.platform === 'darwin' ? 'launchd' : 'systemd'),
    )
    .option('--dry-run', 'print the file, and write nothing')
    .examples('mishkan-watchd install-service --since 7d')
    .run(async (settings, { manager, dryRun = false }: Options) => {
      installService(settings, manager, dryRun);
    });
}
