import type { Replica } from '../../protocol/replica.ts';
import { needsUser } from '../../model/counts.ts';
import type { Pane, Session } from '../../model/schema/session.ts';
import { type Message, messageOf, windowTitle } from './text.ts';

/** A user who answers this soon needs no notification. The delay also gives time to learn which call asks. */
const DELAY_MS = 1000;
const MAY_CHANGE_NEED = /^\/(?:catching_up$|sessions\/[^/]+(?:$|\/status$|\/attention))/;

/** Sends desktop notifications. The command line provides it. */
export interface Notifier {
  isLookedAt(pane: Pane): Promise<boolean>;
  send(message: Message): Promise<void>;
}

/** One period in which a session needs the user. It gets at most one notification. */
interface Occasion {
  kind: string;
  callId: string | null;
  since: string | null;
  timer?: NodeJS.Timeout;
}

const occasionOf = ({ attention, status_since }: Session): Occasion => ({
  kind: attention?.kind ?? 'waiting',
  callId: attention?.call_id ?? null,
  since: attention?.since ?? status_since,
});

/** Learning which call asks may refine the kind and the time, and is no new occasion. Another call is one. */
function isSame(before: Occasion, now: Occasion): boolean {
  if (before.callId !== null && now.callId !== null) return before.callId === now.callId;
  if (before.since === now.since) return true;
  return (
    before.callId !== now.callId && now.kind !== 'died' && now.kind !== 'failed' && before.kind !== 'failed'
  );
}

/** Keeps the count of sessions that need the user in the window's title and, with a notifier, tells of each new one. */
export class NeedWatch {
  private occasions = new Map<string, Occasion>();
  /** The sessions of the last complete state. Null before the first, all of which is history. */
  private known: Set<string> | null = null;
  private readonly startMs = Date.now();

  constructor(
    private readonly replica: Replica,
    private readonly setTitle: (title: string) => void,
    private readonly notifier?: Notifier,
  ) {
    replica.on('change', this.onChange);
    this.onChange(null);
  }

  close(): void {
    this.replica.off('change', this.onChange);
    for (const { timer } of this.occasions.values()) clearTimeout(timer);
    this.occasions.clear();
  }

  private readonly onChange = (paths: string[] | null): void => {
    if (paths && !paths.some((path) => MAY_CHANGE_NEED.test(path))) return;
    const { state } = this.replica;
    const inNeed = Object.entries(state?.sessions ?? {}).filter(([, session]) => needsUser(session));
    this.setTitle(windowTitle(inNeed.length));
    if (!this.notifier || !state || state.catching_up) return;
    const current = new Map(inNeed.map(([id, session]) => [id, this.track(id, occasionOf(session))]));
    for (const [id, old] of this.occasions) if (current.get(id) !== old) clearTimeout(old.timer);
    this.occasions = current;
    this.known = new Set(Object.keys(state.sessions));
  };

  private track(id: string, now: Occasion): Occasion {
    const before = this.occasions.get(id);
    if (before && isSame(before, now))
      return Object.assign(before, now, { callId: now.callId ?? before.callId });
    const isNews = this.known !== null && (this.known.has(id) || Date.parse(now.since ?? '') >= this.startMs);
    if (isNews) now.timer = setTimeout(() => void this.announce(id, now), DELAY_MS);
    return now;
  }

  private async announce(id: string, occasion: Occasion): Promise<void> {
    const session = this.replica.state?.sessions[id];
    if (!session || (session.pane && (await this.notifier?.isLookedAt(session.pane)))) return;
    const ids = Object.keys(this.replica.state?.sessions ?? {});
    if (this.occasions.get(id) === occasion) await this.notifier?.send(messageOf({ id, session }, ids));
  }
}
