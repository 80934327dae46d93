import { entryOf } from '../../model/collections.ts';
import { sameJson } from '../../model/patch.ts';
import { system } from '../../os/processes.ts';
import { PROVIDERS } from '../../providers/index.ts';
import type { PaneReading, PaneWatch } from '../../status/evidence.ts';
import { readScreen } from '../../status/screen.ts';
import type { ListedPane, PaneScreen, TmuxLister } from '../../terminals/tmux/index.ts';
import { PatternReader } from './pattern-reader.ts';

/** tmux tells the time of a window's last output to the second. */
const ACTIVITY_SLACK_MS = 1000;

type Reader = (screen: PaneScreen, pane: ListedPane, before: PaneReading | undefined) => PaneReading;

interface Watched extends PaneWatch {
  pid: number;
  read: Reader;
  reading?: PaneReading;
  captured?: { atMs: number; title: string };
  hadOutput: boolean;
  stopWatching?: () => void;
}

/** Reads the panes of the sessions whose status is in doubt, each only after it has had output. */
export class Screens {
  private watched = new Map<string, Watched>();
  /** The sockets of the servers on which a capture is under way. */
  private readonly capturing = new Set<string>();
  private readonly stoppedPatterns = new Set<string>();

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

  get problems(): string[] {
    const patterns = [...this.watched.values()].flatMap((each) => each.patterns ?? []);
    const stopped = patterns.filter(({ source }) => this.stoppedPatterns.has(source));
    return [...new Set(stopped.map(({ place }) => `${place}: too slow, so it is no longer tried`))];
  }

  /** Returns whether any is new. */
  watch(watches: PaneWatch[]): boolean {
    const before = this.watched;
    this.watched = new Map();
    for (const watch of watches) {
      const { key, pid, patterns } = watch;
      const known = before.get(key);
      const isKnown = known?.pid === pid && sameJson(known.patterns, patterns);
      const read = isKnown ? known.read : this.readerOf(watch);
      if (pid && read) this.watched.set(key, isKnown ? known : { ...watch, pid, read, hadOutput: true });
    }
    for (const [key, each] of before) if (this.watched.get(key) !== each) each.stopWatching?.();
    return [...this.watched].some(([key, each]) => before.get(key) !== each);
  }

  private readerOf({ provider, patterns }: PaneWatch): Reader | undefined {
    const rules = PROVIDERS.find(({ id }) => id === provider)?.screen;
    if (!patterns) return rules && ((screen, _pane, before) => readScreen(rules, screen, before));
    const reader = new PatternReader(patterns, this.stoppedPatterns);
    return ({ text }, pane) => reader.read(text, pane, Date.now());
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

  /** Starts one capture on each server that has none under way, so that a hung one holds up no other. */
  read(): Promise<void>[] {
    const due = new Map<string, [Watched, ListedPane][]>();
    for (const each of this.watched.values()) {
      const pane = this.lister.panes.get(each.pid);
      if (pane && each.hadOutput && !this.capturing.has(pane.terminal.home))
        entryOf(due, pane.terminal.home, () => []).push([each, pane]);
    }
    return [...due].map(([socket, panes]) => this.readOn(socket, panes));
  }

  private async readOn(socket: string, panes: [Watched, ListedPane][]): Promise<void> {
    for (const [each, { tty }] of panes) {
      // The watch starts before the capture, so that no output falls between the two.
      each.hadOutput = false;
      each.stopWatching?.();
      each.stopWatching = system.onNextOutput(tty, () => {
        each.hadOutput = true;
        this.onOutput();
      });
    }
    const atMs = Date.now();
    this.capturing.add(socket);
    const screens = await this.lister.capture(
      socket,
      panes.map(([, { terminal }]) => terminal.id),
    );
    this.capturing.delete(socket);
    for (const [each, pane] of panes) {
      const screen = screens.get(pane.terminal.id);
      each.reading = screen && each.read(screen, pane, each.reading);
      each.captured = screen && { atMs, title: screen.title };
    }
    if ([...this.watched.values()].some(({ hadOutput }) => hadOutput)) this.onOutput();
  }
}
