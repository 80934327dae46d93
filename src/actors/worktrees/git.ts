import { once } from 'node:events';
import { parseWorktreeList } from '../../formats/git.ts';
import { badRecordCause } from '../../formats/json.ts';
import { summary } from '../../formats/text.ts';
import type { Listing } from '../../state/polled/readings.ts';

const MAX_OUTPUT_CHARS = 4 * 2 ** 20;
const USAGE_ERROR = 129;

// A daemon started from a git hook inherits variables that would point every call at that one repository.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|COMMON_DIR)$/.test(name)),
  ),
  GIT_OPTIONAL_LOCKS: '0',
  LC_ALL: 'C',
};

interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs git in a process group of its own, so that a wrapper script is ended with all that it started. */
async function git(args: string[], signals: AbortSignal[]): Promise<Exit> {
  const { spawn } = await import('node:child_process');
  const exit: Exit = { code: null, stdout: '', stderr: '' };
  let pid: number | undefined;
  const kill = (): void => {
    try {
      if (pid) process.kill(-pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  };
  try {
    for (const signal of signals) signal.throwIfAborted();
    const child = spawn('git', args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const closed = once(child, 'close');
    pid = child.pid;
    for (const signal of signals) signal.addEventListener('abort', kill);
    for (const stream of pid ? (['stdout', 'stderr'] as const) : []) {
      child[stream].setEncoding('utf8').on('data', (chunk: string) => {
        if (exit[stream].length > MAX_OUTPUT_CHARS) kill();
        else exit[stream] += chunk;
      });
    }
    [exit.code] = await closed;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    exit.stderr = code === 'ENOENT' ? 'git is not on the PATH' : `git could not be started (${code})`;
  } finally {
    for (const signal of signals) signal.removeEventListener('abort', kill);
  }
  return exit;
}

/** The worktrees of the repository at `folder`, or why git did not list them. */
export async function listWorktrees(folder: string, signals: AbortSignal[]): Promise<Listing | string> {
  const args = ['-C', folder, 'worktree', 'list', '--porcelain'];
  let exit = await git([...args, '-z'], signals);
  // Git has had -z here only since 2.36.
  if (exit.code === USAGE_ERROR) exit = await git(args, signals);
  if (exit.code !== 0) return summary(exit.stderr.split('\n')[0]) ?? `git failed (${exit.code ?? 'killed'})`;
  try {
    const listed = parseWorktreeList(exit.stdout);
    const repository = listed[0]?.path ?? folder;
    return Object.fromEntries(listed.map(({ path, ...rest }) => [path, { repository, ...rest }]));
  } catch (error) {
    return badRecordCause(error);
  }
}
