import { once } from 'node:events';
import { expect, test } from 'vitest';
import { Frame } from '../../src/protocol/frames.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome, sharedDaemon } from '../support/home.js';
import { connectTo, openClient, run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';

const shared = sharedDaemon();
const { scratch } = shared;
const ofType = (client, type) => client.frames.filter((frame) => frame.type === type);

function started(cwd) {
  const one = new FakeSession(scratch, { cwd });
  return one.append(one.prompt());
}

test('a snapshot comes unasked, then small deltas and a heartbeat, all as the schema says', async () => {
  const one = started('/work/frames');
  await shared.client.sync();
  const client = await openClient(scratch);
  await expect.poll(() => client.frames[0]).toMatchObject({ type: 'snapshot', version: 1 });
  one.append(one.reply({ id: 'a/b~c' }));
  await expect
    .poll(() => ofType(client, 'delta'))
    .toContainEqual(
      expect.objectContaining({ op: 'add', path: `/sessions/${one.id}/recent_events/token_usage:a~1b~0c` }),
    );
  await expect.poll(() => ofType(client, 'heartbeat')).not.toEqual([]);
  for (const frame of client.frames) expect(Frame.parse(frame)).toEqual(frame);
});

test('a subscription narrows the state and the events to a project or a session', async () => {
  const [wanted, sibling, other] = [started('/work/a'), started('/work/a'), started('/work/b')];
  const [byProject, bySession] = [await openClient(scratch), await openClient(scratch)];
  await shared.client.sync();
  await byProject.request({ op: 'subscribe', filter: { project: '/work/a' } });
  await bySession.request({ op: 'subscribe', filter: { session: wanted.id }, events: true });
  const late = new FakeSession(scratch, { cwd: '/work/a' });
  scratch.write(late.file, '');
  await byProject.sync();
  for (const one of [wanted, sibling, other, late]) one.append(one.reply());
  expect(Object.keys((await byProject.sync()).sessions).sort()).toEqual(
    [wanted.id, sibling.id, late.id].sort(),
  );
  expect((await bySession.sync()).sessions).toEqual({
    [wanted.id]: (await shared.client.sync()).sessions[wanted.id],
  });
  expect(bySession.events().map((event) => event.session)).toEqual([wanted.id]);
});

test('resync sends a new snapshot, and a new aggregator a new epoch', async () => {
  const client = await openClient(scratch);
  await client.sync();
  client.send({ op: 'resync' });
  await expect.poll(() => ofType(client, 'snapshot').length).toBe(2);
  await client.request({ op: 'restart', actor: 'aggregator' });
  expect((await client.sync()).catching_up).toBe(false);
  const [first, second, third] = ofType(client, 'snapshot');
  expect([second.epoch === first.epoch, third.epoch === first.epoch, third.state.catching_up]).toEqual([
    true,
    false,
    true,
  ]);
});

test('event frames are never coalesced, even beyond the size of a ring', async () => {
  const one = started('/work/burst');
  const client = await openClient(scratch);
  await client.sync();
  await client.request({ op: 'subscribe', filter: { session: one.id }, events: true, state: false });
  const ids = Array.from({ length: 1500 }, (_, index) => `burst-${index}`);
  one.append(...ids.map((id) => one.reply({ id })));
  await expect
    .poll(() => client.events().map((event) => event.id))
    .toEqual(ids.map((id) => `token_usage:${id}`));
});

test('garbage gets an error, an oversized frame or a flood that is never read ends that client alone', async () => {
  const client = await openClient(scratch);
  client.socket.write('not json\r\n\n[]\nnull\n{"op":"dance"}\n');
  await expect.poll(() => ofType(client, 'error').length).toBe(4);
  expect((await client.request({ op: 'about' })).result.pid).toBe(shared.daemon.pid);
  client.socket.write('x'.repeat(200_000));
  await until(() => client.closed);

  const flood = connectTo(scratch.socket).on('error', () => {});
  flood.pause();
  await until(() => {
    flood.write('{"op":"status"}\n'.repeat(20_000));
    return flood.destroyed;
  });
  expect((await shared.client.actor('aggregator')).state).toBe('running');
});

test('with a snapshot of several MB, a viewer that does not read delays nobody, and is caught up and told what it missed', async () => {
  const home = scratchHome();
  const sessions = Array.from({ length: 40 }, () => new FakeSession(home));
  let calls = 0;
  const work = () => {
    for (const one of sessions)
      one.append(
        ...Array.from({ length: 100 }, () => one.call(`c${calls++}`, 'Bash', { command: 'x'.repeat(190) })),
      );
  };
  work();
  const { client } = await startDaemon(home, undefined, { keepFrames: false });
  expect(JSON.stringify(client.state).length).toBeGreaterThan(3e6);
  const slow = await openClient(home);
  await slow.request({ op: 'subscribe', events: true });
  slow.socket.pause();
  for (let round = 0; round < 4; round++) {
    work();
    await client.sync();
  }
  expect(client.state.sessions[sessions[0].id].usage.requests).toBe(500);
  slow.socket.resume();
  expect((await slow.sync()).sessions).toEqual(client.state.sessions);
  const [{ count }] = ofType(slow, 'missed');
  expect(slow.events().length + count).toBe(4 * 40 * 200);
});

test('tail prints a line for each new event, as text or JSON, and ends quietly when its reader does', async () => {
  const one = started('/work/tailed');
  one.append({ type: 'custom-title', customTitle: 'Tidy up', sessionId: one.id });
  await shared.read(one.append(one.call('before', 'Read', { file_path: 'old.ts' })));
  const tails = [[], ['--json']].map((flags) =>
    run(scratch, 'mishkan-watch', ['tail', '--session', one.id, ...flags]),
  );
  const outputs = tails.map(({ stdout }) => {
    const chunks = [];
    stdout.on('data', (chunk) => chunks.push(chunk));
    return () => chunks.join('').split('\n').filter(Boolean);
  });
  await Promise.all(tails.map(({ stderr }) => once(stderr, 'data')));
  one.append(one.call('after', 'Read', { file_path: 'new\x1b[2J.ts' }));
  await expect
    .poll(outputs[0])
    .toEqual([
      expect.stringContaining('token_usage'),
      expect.stringMatching(/^\d\d:\d\d:\d\d +tailed +Tidy up +main +tool_call +Read +new\.ts/),
    ]);
  await expect.poll(() => outputs[1]().map((line) => JSON.parse(line).id)[1]).toBe('tool_call:after');
  tails[0].stdout.destroy();
  one.append(one.result('after'));
  expect(await tails[0]).toMatchObject({ exitCode: 0, stderr: 'Following events. Ctrl-C ends it.' });
});

test('a script that asks and closes its side still gets the answer', async () => {
  const socket = connectTo(scratch.socket).end('{"op":"sync","id":1}\n{"op":"status","id":2}\n');
  const frames = (await socket.toArray()).join('').trim().split('\n').map(JSON.parse);
  expect(frames.flatMap(({ type, id }) => (type === 'reply' ? id : [])).sort()).toEqual([1, 2]);
});
