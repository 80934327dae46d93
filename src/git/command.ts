// Runs git so that it only reads. An agent may have written the repository's config, so nothing that it names may run.
import { summary } from '../formats/text.ts';
import { type Ran, run } from '../os/run.ts';

const NO_MATCH = 1;

const env = {
  // A daemon started from a git hook inherits variables that would point every call at that one repository.
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !name.startsWith('GIT_') || /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH)$/.test(name),
    ),
  ),
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  // A partial clone fetches what it lacks. A git that does not know the first is left with no transport by the second.
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  LC_ALL: 'C',
};

const SETTINGS = ['core.fsmonitor=', 'core.hooksPath=/dev/null', 'core.quotePath=false'];

/** Git did not answer. The message says why, and is safe to show. */
export class GitFailed extends Error {}

/** By itself, this is safe only for commands that read neither the index nor any file of the worktree. */
export const runGit = (folder: string, args: string[], signal: AbortSignal): Promise<Ran> =>
  run('git', ['-C', folder, ...args], { env, signal });

export function outputOf({ status, code, stdout, stderr }: Ran): string {
  if (status === 'ok') return stdout;
  if (status === 'missing') throw new GitFailed('git is not on the PATH');
  if (status === 'late') throw new GitFailed('git took too long');
  const lines = stderr.split('\n');
  const cause = lines.find((line) => line.startsWith('fatal:')) ?? lines[0];
  throw new GitFailed(summary(cause) ?? `git failed (${code})`);
}

/** The entries that `git config` finds, each as its name or as its name, a line break and its value. */
export async function configEntries(folder: string, args: string[], signal: AbortSignal): Promise<string[]> {
  const ran = await runGit(folder, ['config', '-z', ...args], signal);
  return ran.code === NO_MATCH ? [] : outputOf(ran).split('\0').slice(0, -1);
}

/** Git in one worktree. Give it plumbing or `status`: `git diff` writes the index, and `git log` may run gpg. */
export type WorktreeGit = (...args: string[]) => Promise<string>;

export async function gitIn(root: string, signal: AbortSignal): Promise<WorktreeGit> {
  // No switch turns all filters off, so each one that is defined, also through an include, is emptied by name.
  const filters = await configEntries(root, ['--name-only', '--get-regexp', '^filter\\.'], signal);
  if (filters.some((key) => /[=\ufffd]/.test(key)))
    throw new GitFailed("its config has a filter that cannot be turned off, because of the filter's name");
  const settings = [...SETTINGS, ...new Set(filters.map((key) => `${key}=`))];
  // `core.worktree` could point anywhere.
  const options = ['--no-pager', `--work-tree=${root}`, ...settings.flatMap((setting) => ['-c', setting])];
  return async (...args) => outputOf(await runGit(root, [...options, ...args], signal));
}
