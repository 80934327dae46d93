import { rmSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { ago, DEAD_PID, eventsIn, FakeSession } from '../support/claude.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { snapshot, startDaemon } from '../support/programs.js';

const shared = sharedDaemon();
const { scratch, read } = shared;
const session = () => new FakeSession(scratch);
const seen = (one) => () => shared.client.state.sessions[one.id];

describe('status', () => {
  test('follows the registry without being asked, and ends when the process is killed', async () => {
    const child = execa('cat', { reject: false });
    scratch.onCleanup(() => child.kill());
    const one = session().register({ pid: child.pid, status: undefined });
    await expect.poll(seen(one)).toMatchObject({ status: 'idle', project: '/work/shop', pid: child.pid });
    one.append(one.call('waits', 'Bash', { command: 'rm -r build' }));
    one.register({
      pid: child.pid,
      status: 'waiting',
      waitingFor: 'permission prompt',
      statusUpdatedAt: 1_798_000_000_000,
    });
    await expect.poll(seen(one)).toMatchObject({
      status: 'waiting',
      waiting_for: 'permission prompt',
      status_since: new Date(1_798_000_000_000).toISOString(),
      current_tool: { tool: 'Bash', target: 'rm -r build' },
    });
    child.kill('SIGKILL');
    await expect.poll(seen(one)).toMatchObject({ status: 'ended', current_tool: null, pid: null });
  });

  test('a pid that another process has taken over is dead', async () => {
    const procStart = process.platform === 'linux' ? '1' : 'Thu Jan  1 00:00:01 1970';
    const one = session().register({ slot: 1, procStart });
    expect((await read(one.append(one.prompt()))).status).toBe('ended');
  });

  test('an entry from another namespace is a guess that lasts ten minutes', async () => {
    const [fresh, old] = [session(), session()];
    const foreign = { pid: DEAD_PID, pidDomain: 'linux:0:pid:[1]' };
    fresh.append(fresh.prompt()).register({ slot: 2, ...foreign });
    old.append(old.prompt('Go', { timestamp: ago(11 * 60_000) })).register({ slot: 3, ...foreign });
    expect(await read(fresh)).toMatchObject({ status: 'busy', status_guessed: true });
    expect((await read(old)).status).toBe('ended');
  });

  test('a half-written entry keeps the last status, and a clean exit ends the session', async () => {
    const one = session().register({ slot: 4, status: 'waiting' });
    await read(one.append(one.prompt()));
    writeFileSync(scratch.path('.claude/sessions/4.json'), '{"pid":');
    expect((await read(one)).status).toBe('waiting');
    rmSync(scratch.path('.claude/sessions/4.json'));
    await expect.poll(seen(one)).toMatchObject({ status: 'ended' });
  });

  test('--since selects whole sessions, and always the live ones', async () => {
    const home = scratchHome();
    const [recent, old, live] = [1, 2, 3].map(() => new FakeSession(home));
    for (const one of [recent, old, live]) one.append(one.reply({ timestamp: ago(2e8) }));
    recent.append(recent.reply({ timestamp: ago(3e6) }));
    live.register();
    const { sessions } = await snapshot(home, []);
    expect(Object.keys(sessions).sort()).toEqual([recent.id, live.id].sort());
    expect(sessions[recent.id].usage.requests).toBe(2);
  });

  test('a session leaves once it is older than --since', async () => {
    const home = scratchHome({ MISHKAN_POLL_SCALE: '0.02' });
    const one = new FakeSession(home).register({ pid: DEAD_PID });
    const { client } = await startDaemon(home, ['--since', '1s']);
    one.append(one.reply({ timestamp: ago(-2000) }));
    await expect
      .poll(() => client.frames.filter((frame) => frame.path === `/sessions/${one.id}`).map(({ op }) => op))
      .toEqual(['add', 'remove']);
  });
});

describe('events', () => {
  async function eventsOfCall(type, tool, input, result = {}) {
    const one = session();
    const id = `call-${one.id}`;
    one.append(
      one.call(id, tool, input, { timestamp: '2026-01-01T00:00:00.000Z' }),
      one.result(id, { timestamp: '2026-01-01T00:00:01.500Z', ...result }),
    );
    return eventsIn(await read(one), type);
  }

  test('a call has its outcome and duration', async () => {
    expect(
      await eventsOfCall('tool_call', 'Bash', { command: 'make' }, { error: true, text: 'Exit code 2' }),
    ).toMatchObject([
      {
        tool: 'Bash',
        outcome: 'errored',
        duration_ms: 1500,
        payload: { input_excerpt: 'make', message: 'Exit code 2' },
      },
    ]);
  });

  test.each([
    [
      'a patch',
      'Edit',
      {},
      { toolUseResult: { structuredPatch: [{ lines: [' a', '-b', '+c', '+d'] }] } },
      [2, 1],
    ],
    [
      'the two texts, where there is no patch',
      'Edit',
      { old_string: 'a\nb\nz', new_string: 'a\nc\nd\nz' },
      {},
      [2, 1],
    ],
    [
      'a new file',
      'Write',
      { content: 'a\nb\n' },
      { toolUseResult: { type: 'create', content: 'a\nb\n', structuredPatch: [] } },
      [2, 0],
    ],
    [
      'nothing, for replace_all with no patch',
      'Edit',
      { old_string: 'a', new_string: 'b', replace_all: true },
      {},
      [null, null],
    ],
  ])('changed lines come from %s', async (_name, tool, input, result, [lines_added, lines_removed]) => {
    expect(
      await eventsOfCall('file_change', tool, { file_path: '/work/a.ts', ...input }, result),
    ).toMatchObject([{ payload: { path: '/work/a.ts', lines_added, lines_removed } }]);
  });

  test('a failed edit changes no file', async () => {
    expect(await eventsOfCall('file_change', 'Edit', { file_path: '/a' }, { error: true })).toEqual([]);
  });

  test.each([
    [
      'cognee_op',
      'mcp__cognee-memory__search',
      { search_query: 'retries' },
      { store: 'memory', op: 'search', query: 'retries' },
    ],
    ['cognee_op', 'mcp__cognee__cognify', { data: 'notes' }, { store: 'work', op: 'cognify' }],
    [
      'graphify_query',
      'Bash',
      { command: 'cd app && graphify query "who calls pay" --dfs' },
      { question: 'who calls pay', query_type: 'dfs' },
    ],
    ['graphify_scan', 'Bash', { command: 'uvx graphify update .' }, { op: 'scan' }],
  ])('%s comes from %s', async (type, tool, input, payload) => {
    expect(await eventsOfCall(type, tool, input)).toMatchObject([
      { outcome: 'completed', duration_ms: 1500, payload },
    ]);
  });

  test('a command that only mentions graphify is no query', async () => {
    expect(await eventsOfCall('graphify_query', 'Bash', { command: 'grep graphify query.md' })).toEqual([]);
  });

  test('a conversation knows the terminals that it names or creates', async () => {
    const [named, created, other] = [
      '01MAQ2E873W3BD34EFPGRKK00Z',
      '01MAQ2CQ38YPXMQ6X9GRTPH9EN',
      '01MAQ2D99DA6AW7T4VKRAFT2Y8',
    ];
    const one = session();
    const agent = one.subagent('a');
    one.append(
      one.call('t1', 'Bash', { command: 'agent-tty create --json' }),
      one.result('t1', { text: `{"sessionId":"${created}"}` }),
    );
    one.append(one.call('t2', 'Bash', { command: 'agent-tty list' }), one.result('t2', { text: other }));
    agent.append(agent.call('t3', 'Bash', { command: `agent-tty run ${named} ls` }));
    const { terminals, agents } = await read(one);
    expect([Object.keys(terminals), Object.keys(agents.a.terminals)]).toEqual([[created], [named]]);
  });

  test("the user's title outranks the model's", async () => {
    const one = session();
    one.append(one.prompt(), { type: 'ai-title', aiTitle: 'Guessed' });
    expect((await read(one)).title).toBe('Guessed');
    one.append(
      { type: 'custom-title', customTitle: 'Chosen' },
      { type: 'ai-title', aiTitle: 'Guessed again' },
    );
    expect((await read(one)).title).toBe('Chosen');
  });

  test('the ring keeps the newest 200 by time, not by arrival', async () => {
    const one = session();
    const at = (second) =>
      one.reply({ id: `${one.id}-${second}`, timestamp: new Date(1.7e12 + second * 1000).toISOString() });
    await read(one.append(...Array.from({ length: 900 }, (_, index) => at(1000 + index))));
    const ids = eventsIn(await read(one.append(at(1)))).map((event) => Number(event.id.split('-').at(-1)));
    expect(ids).toEqual(Array.from({ length: 200 }, (_, index) => 1700 + index));
  });
});
