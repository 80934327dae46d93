const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

export interface RunOptions {
  /** Ends the program, at its deadline or when its caller stops. */
  signal: AbortSignal;
  /** The whole environment. Without it, the program gets ours. */
  env?: NodeJS.ProcessEnv;
  maxOutputBytes?: number;
  /** Its standard input. */
  input?: string;
  cwd?: string;
}

export interface Ran {
  /** `missing`: it is not on the PATH. `late`: the signal ended it. */
  status: 'ok' | 'failed' | 'missing' | 'late';
  /** Its exit code, or else the name of the error or signal that stopped it. */
  code: number | string | undefined;
  stdout: string;
  stderr: string;
}

/** Runs a program without a shell, and never rejects. */
export async function run(program: string, args: string[], options: RunOptions): Promise<Ran> {
  const { signal, env, input, cwd, maxOutputBytes: maxBuffer = MAX_OUTPUT_BYTES } = options;
  const { execa } = await import('execa');
  if (signal.aborted) return { status: 'late', code: undefined, stdout: '', stderr: '' };
  const child = execa(program, args, {
    env,
    extendEnv: !env,
    maxBuffer,
    cwd,
    input,
    stdin: input === undefined ? 'ignore' : 'pipe',
    stripFinalNewline: false,
    reject: false,
    // In a process group of its own, a wrapper script can be ended with all that it started.
    detached: true,
  });
  const kill = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
    // Another process may still hold the pipes: a tmux client hands its own to its server.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  signal.addEventListener('abort', kill);
  const result = await child;
  signal.removeEventListener('abort', kill);
  const { stdout = '', stderr = '' } = result;
  const failure = result.code === 'ENOENT' ? 'missing' : signal.aborted ? 'late' : 'failed';
  const code = result.exitCode ?? result.code ?? result.signal;
  return { status: result.failed ? failure : 'ok', code, stdout, stderr };
}
