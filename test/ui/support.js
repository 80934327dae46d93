import { resolve } from 'node:path';
import { execa } from 'execa';
import { FakeSession } from '../support/claude.js';
import { openTerminal } from '../support/tmux.js';

export const TABS = ['Live', 'Agents', 'Workflows', 'Knowledge', 'Activity', 'Org-Ref', 'Usage', 'Skills'];
/** The title of a panel that only that tab has. */
const TITLES = [
  'ACTIVE',
  'HISTORY',
  'PHASE TREE',
  'COGNEE STORES',
  'FILTER',
  'ORGANISATION',
  'TOTALS',
  'SKILLS',
].map((title) => `══ ${title}`);

/** An empty tab has one panel, under its own name. */
export const showsTab = (name) => (text) =>
  text.includes(TITLES[TABS.indexOf(name)]) ||
  new RegExp(`^══ ${name.toUpperCase()} ═+\\n.* appear here`, 'm').test(text);

let made = 0;

/** A live session that has had a prompt. */
export function liveSession(home, project, { title, ...registration } = {}) {
  const session = new FakeSession(home, { cwd: resolve('/work', project) });
  session.append(session.prompt()).register({ slot: ++made, ...registration });
  return title
    ? session.append({ type: 'custom-title', customTitle: title, sessionId: session.id })
    : session;
}

/** The records of a Bash call that has returned. */
export function bash(session, command, result = {}) {
  const id = `toolu_${++made}`;
  return [session.call(id, 'Bash', { command }), session.result(id, result)];
}

/** Ends its turn with a reply. */
export function finish(session, text) {
  const reply = session.reply({ content: [{ type: 'text', text }] });
  reply.message.stop_reason = 'end_turn';
  return session.append(reply, session.record('system', { subtype: 'turn_duration' }));
}

/** Starts a subagent, and returns the writer of its transcript. */
export function spawnAgent(parent, type, description = 'Look into it') {
  const id = `toolu_${++made}`;
  parent.append(parent.call(id, 'Agent', { subagent_type: type, description }));
  const agent = parent.subagent(`a${made}`, { agentType: type, description, toolUseId: id });
  return Object.assign(agent.append(agent.prompt()), { callId: id });
}

/** The process that a terminal's shell is running. */
export async function programPid(terminal) {
  const shell = await terminal.tmux('display', '-p', '#{pane_pid}');
  return Number((await execa('pgrep', ['-P', shell])).stdout);
}

/** The viewer in tmux, once it has caught up. */
export async function openViewer(home, { args = [], cwd, ...options } = {}) {
  const viewer = await openTerminal(home, options);
  const { waitFor } = viewer;
  // tmux can be caught in the middle of a frame, so a screen counts once it has been seen twice.
  viewer.waitFor = async (wanted) => {
    const text = await waitFor(wanted);
    return text === (await viewer.screen()) ? text : viewer.waitFor(wanted);
  };
  if (cwd) await viewer.type(`cd '${cwd}'; `);
  await viewer.launch('mishkan-watch', args);
  await viewer.waitFor((text) => text.includes('══ ACTIVE') && lacks('catching up')(text));
  /** Presses keys, and waits for what they should bring. */
  viewer.after = async (keys, wanted) => {
    await viewer.press(...keys.split(' '));
    return viewer.waitFor(wanted);
  };
  viewer.tab = (name) => viewer.after(`${TABS.indexOf(name) + 1}`, showsTab(name));
  return viewer;
}

export const lacks = (words) => (text) => text.includes('est. ') && !text.includes(words);
export const selectedRow = (text) => text.split('\n').find((row) => row.includes('┃')) ?? '';

/** The rows of the Live table, with single spaces. */
export function tableRows(text) {
  const rows = text.split('\n').slice(3);
  const end = rows.findIndex((row) => /^(══|\s*$)/.test(row));
  return rows.slice(0, end).map((row) => row.slice(1).trim().replace(/ +/g, ' '));
}
