import { PROVIDERS } from '../../providers/index.ts';
import type { PaneTitles, TerminalClient } from '../../status/evidence.ts';
import type { TmuxLister } from '../../terminals/tmux/index.ts';
import { wasTypedInto } from './typing.ts';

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
    return this.pids.some((pid) => wasTypedInto(panes.get(pid)?.tty));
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
