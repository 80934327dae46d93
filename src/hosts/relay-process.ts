import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { within } from '../supervisor/deadline.ts';

const MAX_STDERR_CHARS = 8192;
/** A program that has exited may have left its stderr open in another, such as a ControlPersist master. */
const LAST_WORDS_MS = 500;

export const NOT_FOUND_HERE = 'mishkan-watch: no such program here';

/**
 * Runs its arguments beside a watcher, which kills their process group when descriptor 3 closes. The system closes
 * that however we end, so not even SIGKILL leaves behind an ssh that is still connecting, or is frozen.
 */
const TETHER = [
  `command -v "$1" >/dev/null || { echo "${NOT_FOUND_HERE}" >&2; exit 127; }`,
  '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &',
  'exec "$@" 3<&-',
].join('\n');

export interface Ending {
  /** Its exit code, or the signal or error that ended it. */
  code: number | string;
  /** The last that it wrote there. */
  stderr: string;
}

/** The ssh or other command that carries one connection to a host. */
export class RelayProcess {
  readonly input: Writable;
  readonly output: Readable;
  readonly ended: Promise<Ending>;
  private readonly child;
  private isKilled = false;

  constructor(command: string[]) {
    this.child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...command], {
      // BatchMode does not reach the ssh of a ProxyJump. Without a terminal or a dialog, that cannot prompt either.
      detached: true,
      env: { ...process.env, SSH_ASKPASS_REQUIRE: 'never' },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.ended = this.watch();
    this.input = this.child.stdin.on('error', () => {});
    this.output = this.child.stdout.setEncoding('utf8');
  }

  kill(): void {
    if (this.isKilled) return;
    this.isKilled = true;
    try {
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // All of its group has gone, or is another user's, as under sudo. That sees its input end.
    }
    this.input.destroy();
  }

  private async watch(): Promise<Ending> {
    const { child } = this;
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
      stderr = (stderr + chunk).slice(-MAX_STDERR_CHARS);
      // A flood there must not keep the thread busy.
      if (chunk.length < MAX_STDERR_CHARS && stderr.length < MAX_STDERR_CHARS) return;
      child.stderr.pause();
      setTimeout(() => child.stderr.resume(), LAST_WORDS_MS / 10).unref();
    });
    const said = once(child.stderr, 'close').catch(() => {});
    const [code, signal] = await once(child, 'exit').catch((error: Error) => [error.message]);
    this.kill();
    await within(LAST_WORDS_MS, () => said);
    for (const stream of child.stdio) stream?.destroy();
    return { code: code ?? signal, stderr };
  }
}
