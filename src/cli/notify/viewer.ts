import { clientsShowing, parseTmuxVariable } from '../../terminals/tmux/index.ts';
import { isOfKinds, type Kind } from '../../ui/notify/kinds.ts';
import type { Notifier } from '../../ui/notify/watch.ts';
import type { Settings } from '../settings.ts';
import { holderOf, lockPath } from './lock.ts';
import { showInTerminal } from './terminal.ts';

/** The viewer's `--notify`. It leaves to a running `notify` whatever that shows in a terminal too. */
export function viewerNotifier(settings: Settings, kinds: Kind[] = ['waiting', 'failed']): Notifier {
  const server = parseTmuxVariable(process.env.TMUX)?.socket;
  return {
    kinds,
    startMs: performance.timeOrigin,
    async holdMs(occasion) {
      const other = await holderOf(lockPath(settings, null)).catch(() => null);
      other?.stream.destroy();
      if (other && isOfKinds(other.kinds, occasion)) return Infinity;
      return (await clientsShowing(occasion.session.pane)).length > 0 ? Infinity : 0;
    },
    send: (message) => showInTerminal(message, server ? [server] : []),
  };
}
