import { isAbsolute, join, resolve } from 'node:path';
import type { Config } from '../actors/config.ts';
import { USUAL_SOCKET } from '../protocol/spare-socket.ts';
import { DEFAULT_PROVIDER, PROVIDERS } from '../providers/index.ts';
import { fullPath, homeOf } from './start-folder.ts';

const DEFAULT_SINCE = '24h';

/** The flags that every command takes, before or after its name. */
export interface Flags {
  socket?: string;
  logDir?: string;
  projectsDir?: string;
  since?: string;
  /** False with `--no-autostart`, which only `mishkan-watch` has. */
  autostart?: boolean;
  /** Each `--host`: a name in config.json, or else an ssh destination. */
  host?: string[];
}

export interface Settings {
  config: Config;
  socket: string;
  flags: Flags;
}

/** The environment with each product's root in full. A list of roots is left to its provider. */
function withFullRoots(env: NodeJS.ProcessEnv, home: string): NodeJS.ProcessEnv {
  const inFull = (value: string): string =>
    value.includes(',') ? value.replace(/(?<=^|, *)~(?=[/,]|$)/g, () => home) : fullPath(value, home);
  const roots = PROVIDERS.flatMap(({ variable }) =>
    env[variable] ? [[variable, inFull(env[variable])]] : [],
  );
  return { ...env, ...Object.fromEntries(roots) };
}

/** Where everything is, from the flags and the environment. An empty variable counts as unset. */
export function settingsOf(flags: Flags, given: NodeJS.ProcessEnv = process.env): Settings {
  const home = homeOf(given);
  const env = withFullRoots(given, home);
  const folders = { projectsDir: flags.projectsDir && fullPath(flags.projectsDir, home) };
  const located = DEFAULT_PROVIDER.locate(home, env, folders);
  const { root, projects } = located;
  const [, ...others] = DEFAULT_PROVIDER.eachRoot(located).map((paths) => paths.root);
  // A relative path would lead into whatever project the command is run from.
  const xdg = (value = '', usual: string): string => (isAbsolute(value) ? value : join(home, usual));
  return {
    flags,
    socket: fullPath(flags.socket ?? join(root, USUAL_SOCKET), home),
    config: {
      roots: {
        claude_dir: root,
        projects_dir: projects,
        log_dir: fullPath(flags.logDir ?? (env.MISHKAN_LOG_DIR || join(root, 'mishkan/logs')), home),
        ...(others.length > 0 && { other_claude_dirs: others }),
      },
      since: flags.since ?? DEFAULT_SINCE,
      home,
      paths: Object.fromEntries(PROVIDERS.map(({ id, locate }) => [id, locate(home, env, folders)])),
      terminalHome: fullPath(env.AGENT_TTY_HOME || '~/.agent-tty', home),
      terminalRegistry: join(xdg(env.XDG_STATE_HOME, '.local/state'), 'agent-tty/homes.json'),
      tmux: {
        socketDir: resolve(env.TMUX_TMPDIR || '/tmp', `tmux-${process.getuid?.()}`),
        variable: env.TMUX,
      },
      configFile: join(xdg(env.XDG_CONFIG_HOME, '.config'), 'mishkan-watch/config.json'),
      cacheFile: join(xdg(env.XDG_CACHE_HOME, '.cache'), 'mishkan-watch/outlines'),
      graphifyOut: env.GRAPHIFY_OUT || 'graphify-out',
      pollScale: Math.max(0, Number(env.MISHKAN_POLL_SCALE)) || 1,
    },
  };
}
