import { statSync } from 'node:fs';
import { PROVIDERS } from '../../providers/index.ts';
import type { PaneTitles, TerminalClient } from '../../status/evidence.ts';
import type { TmuxLister } from '../../terminals/tmux/index.ts';

/** Linux moves a terminal's access time only every eight seconds. */
const TYPED_WITHIN_MS = 10_000;

/** The terminals whose product puts the name of its session in the title. */
export class Titles {
  private patterns = new Map<number, RegExp>();

  get pids(): number[] {
    return [...this.patterns.keys()];
  }

  watch(terminals: TerminalClient[]): void {
    this.patterns = new Map(
      terminals.flatMap(({ pid, provider }) => {
        const pattern = PROVIDERS.find(({ id }) => id === provider)?.screen?.sessionTitle;
        return pattern ? [[pid, pattern]] : [];
      }),
    );
  }

  /** Only the user changes sessions, so a title is worth a look only after input. */
  mayHaveChanged(panes: TmuxLister['panes']): boolean {
    return this.pids.some((pid) => {
      const tty = panes.get(pid)?.tty;
      const typedMs = (tty && statSync(tty, { throwIfNoEntry: false })?.atimeMs) || 0;
      return Date.now() - typedMs < TYPED_WITHIN_MS;
    });
  }

  read(panes: TmuxLister['panes']): PaneTitles {
    return Object.fromEntries(
      [...this.patterns].flatMap(([pid, pattern]) => {
        const match = pattern.exec(panes.get(pid)?.title ?? '');
        return match ? [[pid, match.groups?.name ?? '']] : [];
      }),
    );
  }
}
