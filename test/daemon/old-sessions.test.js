import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ago, FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { json, openClient, snapshot, startDaemon } from '../support/programs.js';
import { openViewer } from '../ui/support.js';

const HOUR_MS = 3_600_000;
/** More than the daemon keeps whole, and more than it watches. */
const SESSIONS = 40;

/** Ended sessions, the newest first. Each has made one failing call. */
function history(home, length = SESSIONS) {
  return Array.from({ length }, (_, n) => {
    const one = new FakeSession(home, { cwd: `/work/past-${n}` });
    const timestamp = ago(HOUR_MS + n * 60_000);
    one.request = one.call(`toolu_${n}`, 'Bash', { command: `make part-${n}` }, { timestamp });
    one.append(
      one.prompt('Go', { timestamp }),
      one.request,
      one.result(`toolu_${n}`, { error: true, timestamp }),
    );
    utimesSync(one.path, new Date(timestamp), new Date(timestamp));
    return one;
  });
}

async function briefClient(home) {
  const client = await openClient(home);
  await client.request({ op: 'subscribe', filter: { brief: true } });
  return client;
}

const withEvents = ({ sessions }) =>
  Object.keys(sessions).filter((id) => Object.keys(sessions[id].recent_events).length > 0);

test('a client that says nothing gets every event, and a brief one gets those of old sessions on request', async () => {
  const home = scratchHome();
  const all = history(home);
  await startDaemon(home);
  const [whole, brief] = [await openClient(home), await briefClient(home)];
  await expect.poll(() => whole.state).not.toBeNull();
  expect(withEvents(whole.state)).toHaveLength(SESSIONS);
  expect(withEvents(brief.state).sort()).toEqual(
    all
      .slice(0, 10)
      .map(({ id }) => id)
      .sort(),
  );
  for (const { id } of all) {
    const { result } = await brief.request({ op: 'events', session: id });
    expect({ ...brief.state.sessions[id], recent_events: result }).toEqual(whole.state.sessions[id]);
  }
  expect((await brief.request({ op: 'events', session: 'nobody' })).result).toBeNull();
  const shown = await json(home, 'mishkan-watch', ['show', all.at(-1).id, '--json']);
  expect(shown).toMatchObject({ project: all.at(-1).cwd, status: 'ended', calls: [] });
});

test('an old session that is resumed, forked or repriced reads as it would afresh', async () => {
  const home = scratchHome();
  const all = history(home);
  const [resumed, forked] = all.slice(-2);
  const { client } = await startDaemon(home);
  const brief = await briefClient(home);

  resumed.append(resumed.prompt('Once more'), resumed.reply()).register();
  const fork = new FakeSession(home, { cwd: forked.cwd });
  fork.append({ ...forked.request, sessionId: fork.id }, fork.prompt(), fork.reply());
  home.write('.claude/mishkan/models.json', { 'claude-opus-5-5': { input: 1000, output: 1000 } });
  await client.sync();
  await brief.sync();

  const { sessions } = client.state;
  expect(sessions[resumed.id].usage.requests).toBe(2);
  expect(sessions[fork.id].usage.requests + sessions[forked.id].usage.requests).toBe(2);
  expect(sessions[all.at(-3).id].usage.cost_usd).toBeCloseTo(0.015);
  expect(brief.state.sessions[resumed.id]).toEqual(sessions[resumed.id]);
  expect(sessions).toEqual((await openAndSync(home)).sessions);

  await client.request({ op: 'restart', actor: 'aggregator' });
  await expect.poll(() => client.frames.filter(({ type }) => type === 'snapshot').length).toBeGreaterThan(1);
  expect((await client.sync()).sessions).toEqual(sessions);
});

const openAndSync = async (home) => (await openClient(home)).sync();

test('snapshot prints the events of old sessions', async () => {
  const home = scratchHome();
  const oldest = history(home).at(-1);
  expect(JSON.stringify(await snapshot(home))).toContain(`tool_call:toolu_${SESSIONS - 1}`);
  expect((await snapshot(home)).sessions[oldest.id].usage.requests).toBe(1);
});

test("the viewer fetches old sessions' events for the tab that lists them", async () => {
  const home = scratchHome();
  history(home);
  const viewer = await openViewer(home, { rows: 60 });
  await viewer.press('5');
  await viewer.type(`/part-${SESSIONS - 1}`);
  expect(await viewer.waitFor(`make part-${SESSIONS - 1}`)).not.toContain('Agents!');
});

test('a filter with a field that the daemon does not know still gets the whole snapshot', async () => {
  const home = scratchHome();
  history(home, 20);
  await startDaemon(home);
  const client = await openClient(home);
  await client.request({ op: 'subscribe', state: false });
  const before = client.frames.length;
  await client.request({ op: 'subscribe', filter: { brief: true, preview: true } });
  const snapshots = () =>
    client.frames
      .slice(before)
      .filter(({ type }) => type === 'snapshot')
      .map(({ state }) => [Object.keys(state.sessions).length, state.catching_up]);
  await expect.poll(snapshots).toEqual([[20, false]]);
});
