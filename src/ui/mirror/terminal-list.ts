import { allTerminals, isActive, type HomeScope, inHomes, newestFirst } from '../../terminals/list.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import type { LogState } from '../../model/schema/screen.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { sameTerminal } from './subscription.ts';

/** How long a garbage-collected terminal stays selected, with its notice, before the selection moves on. */
const COLLECTED_NOTICE_MS = 5000;

/** The listed terminals and the selection. The selected one stays listed until its files are deleted. */
export class TerminalList {
  rows: Terminal[] = [];
  /** How many ended terminals `all` would add. */
  ended = 0;
  private collectedAtMs: number | null = null;

  constructor(
    public all: boolean,
    readonly homes: HomeScope | undefined,
    public selected: Terminal | null,
  ) {}

  get isCollected(): boolean {
    return this.collectedAtMs !== null;
  }

  /** -1 if nothing is selected, or if the selected terminal has dropped out. */
  get index(): number {
    return this.rows.findIndex((row) => sameTerminal(row, this.selected));
  }

  /** `log` is that of the selected terminal. */
  refresh(state: HarnessState, log: LogState | null, nowMs: number): void {
    const known = allTerminals(state);
    const listed = known.find((terminal) => sameTerminal(terminal, this.selected));
    // A terminal also leaves the state while the daemon restarts, so only its follower can say that it is gone.
    const collected =
      log?.status === 'collected' || (log?.status === 'pending' && !listed && !state.catching_up);
    this.collectedAtMs = collected ? (this.collectedAtMs ?? nowMs) : null;
    this.selected = listed ?? this.selected;
    // A pane leaves the state with its session, which may be before or after it closes.
    if (this.selected?.kind === 'tmux' && log?.status === 'ended')
      this.selected = { ...this.selected, status: 'exited' };
    const others = known.filter(
      (terminal) =>
        terminal !== listed &&
        (!this.homes || inHomes(terminal, this.homes)) &&
        terminal.status !== 'destroyed',
    );
    const inScope = others.filter(({ status }) => this.all || isActive(status));
    const pinned = this.selected && (listed || !collected) ? [this.selected] : [];
    this.rows = [...inScope, ...pinned].sort(newestFirst);
    this.ended = others.length - inScope.length;
    const overdue = !listed && nowMs - (this.collectedAtMs ?? nowMs) >= COLLECTED_NOTICE_MS;
    if (!this.selected || overdue) this.move(1);
  }

  move(steps: number): void {
    const { rows, selected, index } = this;
    // From a terminal that has dropped out, the first step lands beside where it was.
    const gap = rows.filter((row) => selected && newestFirst(row, selected) < 0).length;
    this.choose((index >= 0 ? index : steps > 0 ? gap - 1 : gap) + steps);
  }

  choose(index: number): void {
    const row = this.rows[Math.max(0, Math.min(index, this.rows.length - 1))];
    if (!row || sameTerminal(row, this.selected)) return;
    this.selected = row;
    this.collectedAtMs = null;
  }
}
