import { fstatSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { parseTmuxVariable, showMessage } from '../../terminals/tmux/index.ts';

const RETRY_MS = 2000;

/** tmux gives a job one socket as both its input and its output. */
function hasOneSocket(): boolean {
  const input = fstatSync(0);
  return input.isSocket() && input.ino === fstatSync(1).ino;
}

/** Where the lines of `notify` go. A job of tmux has no terminal, and all that it prints covers a pane when it ends. */
export class Output {
  /** The tmux server that we were started in, by a pane or as a job. */
  readonly server = parseTmuxVariable(process.env.TMUX)?.socket ?? null;
  readonly isJob = this.server !== null && hasOneSocket();
  private unshown: string | null = null;
  private showing: Promise<void> | null = null;

  print(text: string): void {
    if (!this.isJob) console.log('%s', text);
  }

  note(text: string): void {
    console.error('%s', text);
  }

  /**
   * With no terminal to print to, it is shown in tmux as soon as a client is attached. `detail` is left out there, as it may
   * quote a session and would be in tmux's command line.
   */
  async failure(text: string, detail: string | null = null): Promise<void> {
    this.note(`mishkan-watch: ${text}${detail ? `: ${detail}` : ''}`);
    if (process.stderr.isTTY || !this.server) return;
    this.unshown = `mishkan-watch notify: ${text}${detail ? '. Run it with --test to see why' : ''}`;
    await (this.showing ??= this.show(this.server).finally(() => (this.showing = null)));
  }

  private async show(server: string): Promise<void> {
    while (this.unshown !== null) {
      const text = this.unshown;
      if (!(await showMessage(server, text))) await pause(RETRY_MS);
      else if (this.unshown === text) this.unshown = null;
    }
  }
}
