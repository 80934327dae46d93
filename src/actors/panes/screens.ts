import { system } from '../../os/processes.ts';
import { PROVIDERS } from '../../providers/index.ts';
import type { PaneReading, PaneWatch } from '../../status/evidence.ts';
import { readScreen, type ScreenRules } from '../../status/screen.ts';
import type { TmuxLister } from '../../terminals/tmux/index.ts';

/** tmux tells the time of a window's last output to the second. */
const ACTIVITY_SLACK_MS = 1000;

const rulesOf = (provider: string | null): ScreenRules | undefined =>
  PROVIDERS.find(({ id }) => id === provider)?.screen;

interface Watched extends PaneWatch {
  pid: number;
  rules: ScreenRules;
  reading?: PaneReading;
  captured?: { atMs: number; title: string };
  hadOutput: boolean;
  stopWatching?: () => void;
}

/** Reads the panes of the sessions whose status is in doubt, each only after it has had output. */
export class Screens {
  private watched = new Map<string, Watched>();

  constructor(
    private readonly lister: TmuxLister,
    private readonly onOutput: () => void,
  ) {}

  get isIdle(): boolean {
    return ![...this.watched.values()].some(({ pid }) => this.lister.panes.has(pid));
  }

  get readings(): Record<string, PaneReading> {
    return Object.fromEntries(
      [...this.watched].flatMap(([key, { reading }]) => (reading ? [[key, reading]] : [])),
    );
  }

  /** Returns whether any is new. */
  watch(watches: PaneWatch[]): boolean {
    const before = this.watched;
    this.watched = new Map();
    for (const { key, pid, provider } of watches) {
      const rules = rulesOf(provider);
      const known = before.get(key);
      if (pid && rules) this.watched.set(key, known ?? { key, pid, provider, rules, hadOutput: true });
    }
    for (const [key, { stopWatching }] of before) if (!this.watched.has(key)) stopWatching?.();
    return [...this.watched.keys()].some((key) => !before.has(key));
  }

  /** Takes from the lister's last scan what no watch of a terminal has told. */
  noteScan(): void {
    for (const each of this.watched.values()) {
      const pane = this.lister.panes.get(each.pid);
      if (!pane) each.reading = undefined;
      else if (!each.captured || pane.title !== each.captured.title) each.hadOutput = true;
      else each.hadOutput ||= pane.activityMs + ACTIVITY_SLACK_MS > each.captured.atMs;
    }
  }

  /** Returns whether any pane had had output. */
  async read(): Promise<boolean> {
    const due = [...this.watched.values()].filter(
      ({ hadOutput, pid }) => hadOutput && this.lister.panes.has(pid),
    );
    for (const each of due) {
      // The watch starts before the capture, so that no output falls between the two.
      each.hadOutput = false;
      each.stopWatching?.();
      each.stopWatching = system.onNextOutput(this.lister.panes.get(each.pid)?.tty ?? '', () => {
        each.hadOutput = true;
        this.onOutput();
      });
    }
    const atMs = Date.now();
    const screens = await this.lister.capture(due.map(({ pid }) => pid));
    for (const each of due) {
      const screen = screens.get(each.pid);
      each.reading = screen && readScreen(each.rules, screen, each.reading);
      each.captured = screen && { atMs, title: screen.title };
    }
    return due.length > 0;
  }
}
