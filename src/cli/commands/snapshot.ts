import { eventsOf } from '../../model/events.ts';
import type { EventRing } from '../../model/schema/event.ts';
import type { Snapshot } from '../../model/schema/harness.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import { type Command, printJson } from '../program.ts';

const listed = <T extends { recent_events: EventRing }>(holder: T) => ({
  ...holder,
  recent_events: eventsOf(holder.recent_events),
});

export function register(program: Command): void {
  program
    .command('snapshot')
    .description('wait until all is read, then print the whole state as JSON')
    .option('--json', 'accepted for symmetry: the output is always JSON')
    .examples(`mishkan-watch snapshot | jq '.sessions[] | select(.status == "waiting") | .project'`)
    .run(async (settings) => {
      const state = await fetchState(settings, { whole: true });
      const sessions = Object.entries(state.sessions).map(([id, session]) => [id, listed(session)]);
      printJson({ ...listed(state), sessions: Object.fromEntries(sessions) } satisfies Snapshot);
      const failing = Object.keys(state.sources).filter((name) => state.sources[name]?.state === 'degraded');
      if (failing.length > 0)
        throw new UserError(`the state is incomplete, as these keep failing: ${failing.join(', ')}`);
    });
}
