import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './until.js';

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));

export const makeFifo = (...paths) => void execFileSync('mkfifo', paths);

/** Removes a folder in which a program may still make files. Node's own `maxRetries` does not list the folder again. */
export const removeFolder = (path) =>
  until(
    () => {
      try {
        rmSync(path, { recursive: true, force: true });
        return true;
      } catch (error) {
        if (error.code !== 'ENOTEMPTY') throw error;
        return false;
      }
    },
    () => `something keeps writing into ${path}`,
  );

/** Variables that could lead a program out of its scratch home, or make its output depend on the machine. */
export const isOutsideSetting = (name) =>
  /^(MISHKAN_|ARES_|GRAPHIFY_|XDG_|CODEX_|COPILOT_|GEMINI_|OPENCODE|PI_|CLAUDE_|TMUX|GIT_|NO_COLOR|FORCE_COLOR)/.test(
    name,
  );

/** An empty home folder, with the environment that keeps every program inside it. */
export class Scratch {
  #cleanups = [];

  constructor() {
    this.home = realpathSync(mkdtempSync(join(tmpdir(), 'mw-')));
    this.claude = join(this.home, '.claude');
    this.usualSocket = join(this.claude, 'mishkan/run/watch.sock');
    this.env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOutsideSetting(name))),
      HOME: this.home,
      CLAUDE_CONFIG_DIR: this.claude,
      CLAUDE_CODE_TMPDIR: join(this.home, 'tmp'),
      AGENT_TTY_HOME: join(this.home, '.agent-tty'),
      TMUX_TMPDIR: this.home,
      CODEX_HOME: join(this.home, '.codex'),
      COPILOT_HOME: join(this.home, '.copilot'),
      GEMINI_CLI_HOME: this.home,
      PI_CODING_AGENT_DIR: join(this.home, '.pi/agent'),
      XDG_CACHE_HOME: join(this.home, '.cache'),
      XDG_DATA_HOME: join(this.home, '.local/share'),
      XDG_RUNTIME_DIR: this.home,
      XDG_STATE_HOME: join(this.home, '.state'),
      // A shell saves its history as it exits, to wherever the developer's own variable points.
      HISTFILE: '/dev/null',
    };
  }

  get spareSocket() {
    const digest = createHash('sha256').update(this.usualSocket).digest('hex');
    return this.path(`mishkan-watch-${process.getuid()}/${digest.slice(0, 16)}.sock`);
  }

  /** Where the daemon's socket is, or will be. */
  get socket() {
    const hasRoot = existsSync(join(this.usualSocket, '../../..'));
    return hasRoot && !existsSync(this.spareSocket) ? this.usualSocket : this.spareSocket;
  }

  set socket(path) {
    this.usualSocket = path;
  }

  path(...parts) {
    return join(this.home, ...parts);
  }

  /** Writes text, bytes, or anything else as JSON, at a path below the home. */
  write(path, content) {
    const plain = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(this.#made(path), plain ? content : JSON.stringify(content));
    return this.path(path);
  }

  /** Appends records as JSON lines, in one write. */
  append(path, ...records) {
    appendFileSync(this.#made(path), records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    return this.path(path);
  }

  copyFixture(name, path) {
    cpSync(fixture(name), this.#made(path), { recursive: true });
    return this;
  }

  onCleanup(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async remove() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
    await removeFolder(this.home);
  }

  #made(path) {
    mkdirSync(dirname(this.path(path)), { recursive: true });
    return this.path(path);
  }
}
