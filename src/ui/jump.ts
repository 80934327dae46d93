import type { Host } from '../model/schema/host.ts';
import type { Session } from '../model/schema/session.ts';
import type { AppApi } from './page.ts';

/** Long enough to read or copy a command. */
const REASON_MS = 10_000;

/** Moves the user's tmux client to a session's pane. A string says why it cannot. The command line provides it. */
export type Jump = (
  session: Session,
  hosts: Record<string, Host>,
) => Promise<{ moved: boolean; fromPopup: boolean } | string>;

/** What the `o` key does. A popup would cover the pane, so there the viewer closes. */
export function goToPane(app: AppApi, jump: Jump | undefined, session: Session | undefined): void {
  if (!session || !jump) return app.notify('Select a session first');
  jump(session, app.replica.state?.hosts ?? {}).then((outcome) => {
    if (typeof outcome === 'string')
      app.notify(outcome.charAt(0).toUpperCase() + outcome.slice(1), REASON_MS);
    else if (outcome.fromPopup) app.quit();
    else if (!outcome.moved) app.notify('You are already there');
  }, app.quit);
}
