import { type ChildProcess, spawn } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onExit } from 'signal-exit';

const remove = (path: string): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** The demo's home. Paths are relative to it, and it does not outlive the process. */
export class DemoFolder {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'mishkan-demo-')));
  // Removes the folder after a SIGKILL, which no handler sees: the shell's `read` ends when this process does.
  private readonly cleaner = spawn('/bin/sh', ['-c', 'read _; command -p rm -rf -- "$0"', this.root], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  private readonly holders = new Set<ChildProcess>();
  private readonly forgetExit = onExit(() => this.dispose());

  path(relative: string): string {
    return join(this.root, relative);
  }

  /** Writes a text, or anything else as JSON, so that no reader sees half of it. */
  write(relative: string, content: unknown): void {
    const draft = this.path('.draft');
    mkdirSync(dirname(this.path(relative)), { recursive: true });
    writeFileSync(draft, typeof content === 'string' ? content : JSON.stringify(content));
    renameSync(draft, this.path(relative));
  }

  /** Creates a log. Returns the function that appends to it: a finished line, or a record as JSON. */
  log(relative: string): (entry: string | object) => void {
    const path = this.path(relative);
    this.write(relative, '');
    return (entry) => appendFileSync(path, typeof entry === 'string' ? entry : `${JSON.stringify(entry)}\n`);
  }

  /** Runs a script as a process with this name, in a project's folder. Returns the function that sends it a line. */
  runAs(argv0: string, cwd: string, script: string): (line: string) => void {
    const child = spawn(process.execPath, ['-e', script], {
      argv0,
      env: { HOME: this.root },
      cwd,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.holders.add(child.once('exit', () => this.holders.delete(child)));
    child.stdin.on('error', () => {});
    return (line) => void child.stdin.write(`${line}\n`);
  }

  /** Has a process with this name run in a folder, and keep a file open, as a client would. Returns the function that ends it. */
  runIn(cwd: string, argv0: string, heldFile = devNull): () => void {
    const fd = openSync(heldFile, 'r');
    const client = spawn('/bin/sh', ['-c', 'read _'], {
      argv0,
      env: { HOME: this.root },
      cwd,
      stdio: ['pipe', 'ignore', 'ignore', fd],
    });
    closeSync(fd);
    this.holders.add(client.once('exit', () => this.holders.delete(client)));
    return () => void client.kill();
  }

  remove(relative: string): void {
    remove(this.path(relative));
  }

  dispose(): void {
    this.forgetExit();
    remove(this.root);
    for (const child of [this.cleaner, ...this.holders]) child.kill();
  }
}
