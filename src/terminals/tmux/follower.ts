import { system } from '../../os/processes.ts';
import { setTimeout as pause } from 'node:timers/promises';
import type { LogState, Screen, ScreenPatch } from '../../model/schema/screen.ts';
import type { Publish, TerminalAddress, TerminalFollower } from '../kind.ts';
import type { Renderer } from '../renderers/renderer.ts';
import { ScreenDiffer } from '../screen.ts';
import { MAX_SIZE } from '../size.ts';
import { formatOf, parseRows, tmux } from './command.ts';

/** Each capture starts a process, so there is at least this long between two. */
const MIN_GAP_MS = 70;
/** While nothing changes, the wait for the next capture is this share of the time since something did. */
const BACKOFF_SHARE = 0.25;
/** A watch on the pane's tty misses only resizes and writes to /dev/tty, so the timer can then be slower. */
const MAX_WAIT_MS = { watched: 2000, unwatched: 1000 };

const VARIABLES = [
  'pid',
  'pane_tty',
  'pane_width',
  'pane_height',
  'cursor_x',
  'cursor_y',
  'cursor_flag',
  'alternate_on',
] as const;

/** tmux shifts out to the line-drawing set without selecting it, and has already wrapped the rows. */
const SET_UP = '\x1b)0\x0f\x1b[?7l\x1b[m\x1b[2J';
/** Newer versions print hyperlinks, which the renderer would store although they are never shown. */
const HYPERLINK = /\x1b\]8;[^\x07\x1b]*(?:\x07|\x1b\\)/g;
const BAD_FLAG = /usage: capture-pane|(?:unknown|invalid|illegal) option/;

const logOf = (status: LogState['status'], ...flaws: string[]): LogState => ({
  status,
  progress: null,
  seq: null,
  flaws,
});

/** Follows a pane by capturing it again and again. It never attaches, so the pane's server is left as it was. */
export class PaneFollower implements TerminalFollower {
  private readonly differ = new ScreenDiffer();
  private serverPid: number | undefined;
  private tty: string | undefined;
  /** `-N` keeps the colour of blanks at a row's end. tmux 3.0 refuses it. */
  private flags = ['-e', '-N', '-p'];
  private size = '';
  private lastCapture = '';
  private lastLog = '';
  private changedAtMs = performance.now();

  constructor(
    private readonly pane: TerminalAddress,
    private readonly renderer: Renderer,
    private readonly publish: Publish,
  ) {
    this.serverPid = pane.server_pid;
  }

  /** Ends when the pane closes. Its id may later be given to another pane, which must not be shown instead. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // The watch starts before the capture, so that no write falls between the two.
      const written = new AbortController();
      const wake = (): void => written.abort(null);
      const stopWatching = this.tty ? system.onNextOutput(this.tty, wake) : null;
      signal.addEventListener('abort', wake);
      const log = await this.capture();
      if (log.status !== 'ended' && !signal.aborted) {
        const backoffMs = (performance.now() - this.changedAtMs) * BACKOFF_SHARE;
        const waitMs = Math.min(
          backoffMs,
          system.tellsOfOutputAtOnce ? MAX_WAIT_MS.watched : MAX_WAIT_MS.unwatched,
        );
        await Promise.all([
          pause(MIN_GAP_MS),
          pause(waitMs, null, { signal: written.signal }).catch(() => {}),
        ]);
      }
      stopWatching?.();
      signal.removeEventListener('abort', wake);
      if (log.status === 'ended') return;
    }
  }

  /** Captures the pane once, and publishes whatever has changed. */
  private async capture(): Promise<LogState> {
    const { home, id } = this.pane;
    // capture-pane comes first: it fails on a pane that is gone, where display-message would not.
    const capture = ['capture-pane', ...this.flags, '-t', id];
    const result = await tmux(home, [
      ...capture,
      ';',
      'display-message',
      '-p',
      '-t',
      id,
      formatOf(VARIABLES),
    ]);
    if (result.status === 'gone') return this.update(logOf('ended'));
    if (result.status === 'failed' && BAD_FLAG.test(result.cause) && this.flags.includes('-N')) {
      this.flags = ['-e', '-p'];
      return this.capture();
    }
    if (result.status !== 'ok') return this.update(logOf('unreadable', result.cause));
    if (result.output === this.lastCapture) return this.update(logOf('live'));

    const rows = result.output.split('\n').slice(0, -1);
    const [info] = parseRows(VARIABLES, rows.pop() ?? '');
    if (!info) return this.update(logOf('unreadable', 'tmux did not describe the pane'));
    if (Number(info.pid) !== (this.serverPid ??= Number(info.pid))) return this.update(logOf('ended'));
    const size = { cols: Number(info.pane_width), rows: Number(info.pane_height) };
    if (size.cols > MAX_SIZE.cols || size.rows > MAX_SIZE.rows)
      return this.update(logOf('unreadable', `the pane is larger than ${MAX_SIZE.cols}x${MAX_SIZE.rows}`));

    if (this.size !== JSON.stringify(size)) await this.renderer.reset(size);
    await this.renderer.feed([
      SET_UP + rows.map((row, at) => `\x1b[${at + 1}H${row.replace(HYPERLINK, '')}`).join(''),
    ]);
    const screen: Screen = {
      ...(await this.renderer.snapshot()),
      cursor: {
        row: Number(info.cursor_y),
        col: Math.min(Number(info.cursor_x), size.cols - 1),
        visible: info.cursor_flag === '1',
      },
      alt_screen: info.alternate_on === '1',
    };
    this.size = JSON.stringify(size);
    this.tty = info.pane_tty;
    this.lastCapture = result.output;
    this.changedAtMs = performance.now();
    return this.update(logOf('live'), this.differ.next(screen));
  }

  private async update(log: LogState, patch: ScreenPatch | null = null): Promise<LogState> {
    const json = JSON.stringify(log);
    if (patch || json !== this.lastLog) await this.publish({ log, patch });
    this.lastLog = json;
    return log;
  }
}
