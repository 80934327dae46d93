import type { RendererName } from '../../terminals/renderers/renderer.ts';
import { patched } from '../../terminals/screen.ts';
import type { Frame } from '../../protocol/frames.ts';
import type { Replica } from '../../protocol/replica.ts';
import type { LogState, Screen } from '../../model/schema/screen.ts';
import type { TerminalAddress } from '../../terminals/kind.ts';

const RETRY_MS = 2000;

type Identity = Omit<TerminalAddress, 'kind'> | null;

export const sameTerminal = (a: Identity, b: Identity): boolean =>
  a?.host === b?.host && a?.id === b?.id && a?.home === b?.home && a?.server_pid === b?.server_pid;

/** The screen of the one terminal that this viewer follows. It keeps the last one through any outage. */
export class ScreenSubscription {
  screen: Screen | null = null;
  log: LogState | null = null;
  /** Why the daemon refuses to follow, or why its follower keeps crashing. */
  failure: string | null = null;
  private target: TerminalAddress | null = null;
  private outdated = false;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly renderer: RendererName,
    private readonly changed: () => void,
  ) {
    replica.on('frame', this.receive).on('connect', this.ask);
  }

  get stale(): boolean {
    const behind =
      this.outdated || this.log?.status === 'replaying' || this.replica.link.status !== 'connected';
    return this.screen !== null && behind;
  }

  logOf(terminal: TerminalAddress | null): LogState | null {
    return sameTerminal(terminal, this.target) ? this.log : null;
  }

  /** Returns whether the followed terminal has changed. */
  follow(target: TerminalAddress | null): boolean {
    if (sameTerminal(target, this.target)) return false;
    this.target = target;
    this.screen = this.log = this.failure = null;
    this.ask();
    return true;
  }

  close(): void {
    this.follow(null);
    this.replica.off('frame', this.receive).off('connect', this.ask);
  }

  private readonly ask = (): void => {
    const { target, renderer } = this;
    const { connection } = this.replica;
    clearTimeout(this.retry);
    this.outdated = true;
    if (!target) return connection?.send({ op: 'unfollow' });
    const { host, kind, home, id, server_pid } = target;
    connection
      ?.request({ op: 'follow', host, kind, home, terminal: id, server_pid, renderer })
      .catch((error: Error) => {
        if (target !== this.target || connection.stream.destroyed) return;
        this.failure = error.message;
        this.retry = setTimeout(this.ask, RETRY_MS);
        this.changed();
      });
  };

  private readonly receive = (frame: Frame): void => {
    if (frame.type !== 'screen' || !sameTerminal({ ...frame, id: frame.terminal }, this.target)) return;
    this.log = frame.log;
    this.outdated = frame.stale;
    this.failure = frame.failure && `The follower keeps crashing: ${frame.failure}`;
    if (frame.patch) this.screen = patched(this.screen, frame.patch);
    this.changed();
  };
}
