import { ago, FakeSession } from '../support/claude.js';
import { run } from '../support/programs.js';

let slots = 0;

/** Ends a session's turn, some seconds ago. */
export const finish = (session, { text = 'All done.', secondsAgo = 0, ...fields } = {}) => {
  const timestamp = ago(secondsAgo * 1000);
  const reply = session.reply({ content: [{ type: 'text', text }], timestamp, ...fields });
  reply.message.stop_reason = 'end_turn';
  return session.append(reply, session.record('system', { subtype: 'turn_duration', timestamp }));
};

/** An open session outside tmux whose turn has ended. */
export function finished(home, title, { registration, ...options } = {}) {
  const session = new FakeSession(home, { id: options.id });
  session.append(session.prompt('Go', { timestamp: ago(600_000) }));
  session.append({ type: 'custom-title', customTitle: title, sessionId: session.id });
  return finish(session, options).register({ slot: ++slots, status: 'idle', ...registration });
}

export const attentionOf = async (client, { id }) => (await client.sync()).sessions[id].attention;

export async function markSeen(client, session) {
  const { kind, since } = await attentionOf(client, session);
  return client.request({ op: 'seen', session: session.id, kind, since });
}

/** `summary`'s line without its cost. */
export const counts = async (home, ...args) =>
  (await run(home, 'mishkan-watch', ['summary', ...args])).stdout.replace(/ ?<?\$.*/, '');
