import { dirname, join } from 'node:path';
import type { Paths } from '../providers/provider.ts';
import type { Roots } from '../model/schema/harness.ts';
import type { TmuxConfig } from '../terminals/tmux/index.ts';

/** What a tree watches. It is resolved once, by the command; no actor reads the environment. */
export interface Config {
  roots: Roots;
  since: string;
  /** The user's home, in which each product has its usual root. */
  home: string;
  /** The one session to read, however old, where a command asks for no other. */
  onlySession?: string;
  /** Leaves out the products that keep a database, so that nothing waits for its driver. */
  skipsDatabases?: boolean;
  /** By provider. */
  paths: Record<string, Paths>;
  /** The default agent-tty home, and the file in which others are registered. */
  terminalHome: string;
  terminalRegistry: string;
  /** Null if no tmux server is to be asked, as in the demo. */
  tmux: TmuxConfig | null;
  /** The user's config.json, which need not exist. */
  configFile: string;
  /** Where the outlines of history's files are kept between runs. */
  cacheFile: string;
  /** Destinations to link to besides those in that file; false for no host at all. */
  hosts?: string[] | false;
  /** The folder in a project to which Graphify writes. */
  graphifyOut: string;
  /** Multiplies every polling period. Tests shorten them with MISHKAN_POLL_SCALE. */
  pollScale: number;
}

export const mishkanDir = (roots: Roots): string => join(roots.claude_dir, 'mishkan');

/** Where `mishkan-emit statusline` keeps a file for each session. */
export const statusLinesDir = (roots: Roots): string => join(mishkanDir(roots), 'statusline');

/** The roots as a hook or a status line sees them, in a client that runs with each of the Claude folders. */
export const rootsOfEachClient = (roots: Roots): Roots[] => [
  roots,
  ...(roots.other_claude_dirs ?? []).map((claude_dir) => ({
    claude_dir,
    projects_dir: join(claude_dir, 'projects'),
    log_dir: join(claude_dir, 'mishkan/logs'),
  })),
];

export const modelFileOf = (roots: Roots): string => join(mishkanDir(roots), 'models.json');

/** The folders that may hold an install's own files: ours, and the one whose logs we are pointed at. */
export const installDirs = (roots: Roots): string[] => [
  ...new Set([mishkanDir(roots), dirname(roots.log_dir)]),
];
