import { scratchHome } from '../support/home.js';
import { Database, ROOT } from '../support/opencode.js';
import { json, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

export const recordedHome = () => scratchHome().copyFixture('opencode-home', ROOT);

export const usage = (scratch, ...args) => json(scratch, 'mishkan-watch', ['usage', '--json', ...args]);

export const problemsOf = (state) => [
  ...state.sources.sessions.problems,
  ...state.sources.transcripts.problems,
];

/** An empty database and a daemon. `seen` waits, with no `sync`, until a session's view passes a check. */
export async function watched(scratch = scratchHome(), db = new Database(scratch)) {
  const { daemon, client } = await startDaemon(scratch);
  const seen = ({ id }, check = () => true) =>
    until(
      () => client.state.sessions[id] && check(client.state.sessions[id]) && client.state.sessions[id],
      () => JSON.stringify({ ...client.state.sessions[id], recent_events: undefined }),
    );
  return { scratch, db, daemon, client, seen };
}
