import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { countSessions } from '../../src/model/counts.ts';
import { compareEvents, makeEvent } from '../../src/model/events.ts';
import { pointer } from '../../src/model/patch.ts';
import { DetailCache } from '../../src/ui/detail/cache.ts';
import { describeEvent } from '../../src/ui/event-text.ts';
import { EventLog } from '../../src/ui/model/event-log.ts';
import { mergeEvents } from '../../src/ui/model/merged-events.ts';
import { perView, View } from '../../src/ui/model/view.ts';
import { SessionIndex } from '../../src/ui/model/session-index.ts';
import { Reading } from '../../src/ui/model/reading.ts';
import { widgetsOf } from '../../src/ui/page.ts';
import { Tabs } from '../../src/ui/tabs/tabs.ts';
import { scratchHome } from '../support/home.js';
import { snapshot } from '../support/programs.js';
import { liveSession } from './support.js';

const event = (type, payload = {}, parts = {}) =>
  makeEvent(0, { id: type, type, session: 's', source: 'transcripts', payload, ...parts });

test('each session is counted once', () => {
  const session = (status, kind, ...agents) => ({
    status,
    attention: kind && { kind },
    agents: { ...agents.map((each) => ({ status: each })) },
  });
  const sessions = [
    ...['permission', 'question', 'plan', 'dialog'].map((kind) => session('waiting', kind)),
    session('idle', 'failed'),
    session('ended', 'died', 'unfinished'),
    session('idle', 'done'),
    session('busy', null, 'running', 'completed'),
    session('idle', null, 'running'),
    session('idle', null),
    session('ended', null),
  ];
  expect(countSessions(sessions)).toEqual({
    waiting: 4,
    failed: 2,
    done: 1,
    busy: 2,
    idle: 1,
    ended: 1,
    subagents: 2,
  });
});

test('a change of status, and a call that is not running, read as sentences', () => {
  const status = (attention, tool, target) =>
    describeEvent(event('session_status', { status: 'busy', attention, tool, target }));
  expect([
    status('permission', 'Bash', './drop.sh'),
    status('permission', null, null),
    status('question', 'AskUserQuestion', 'Per line?'),
    status('failed', null, '529 Overloaded'),
    status('died', 'Bash', 'make'),
    status('done'),
    status(null),
    describeEvent(
      event('tool_call', { input_excerpt: 'ls', state: 'queued' }, { tool: 'Bash', outcome: 'started' }),
    ),
  ]).toEqual([
    'asks to run Bash ./drop.sh',
    'asks to run ?',
    'asks "Per line?"',
    'turn failed: 529 Overloaded',
    'died during Bash make',
    'finished its turn',
    'busy',
    'Bash ls (queued)',
  ]);
});

test('a failed subagent is listed once, by its own error', () => {
  const own = { subagent_id: 'a', outcome: 'errored' };
  const cause = event('error', { severity: 'fatal', message: 'too long' }, own);
  const ofCall = { tool_use_id: 'call' };
  const launch = event('agent_spawn', ofCall, { outcome: 'started' });
  const delegated = [
    event('tool_call', ofCall, { outcome: 'errored' }),
    launch,
    cause,
    event('error', ofCall, { outcome: 'errored' }),
    event('agent_complete', ofCall, own),
  ];
  expect(mergeEvents(delegated)).toEqual([launch, cause]);
  const inWorkflow = [
    cause,
    event('workflow_error', { context: 'agent' }, own),
    event('workflow_agent_result', {}, own),
  ];
  expect(mergeEvents(inWorkflow)).toEqual([cause]);
});

test('the log of events equals a full sort after any patches', () => {
  const step = fc.record({
    session: fc.constantFrom('a', 'b', 'c'),
    id: fc.nat(5),
    ms: fc.option(fc.nat(9)),
  });
  fc.assert(
    fc.property(fc.array(fc.array(step, { maxLength: 3 }), { minLength: 10 }), (frames) => {
      const state = { recent_events: {}, sessions: {} };
      const replica = new EventEmitter();
      const log = new EventLog(replica, () => {});
      for (const steps of frames) {
        const paths = steps.map(({ session, id: number, ms }) => {
          const [id, isNew] = [`${session}/~${number}`, !state.sessions[session]];
          const ring = (state.sessions[session] ??= { recent_events: {} }).recent_events;
          if (ms === null) delete ring[id];
          else ring[id] = makeEvent(ms, { id, type: 'x', source: 'bus', session });
          if (ms === 0) delete state.sessions[session];
          return isNew || ms === 0
            ? `/sessions/${session}`
            : pointer(`/sessions/${session}/recent_events`, id);
        });
        replica.emit('change', paths);
        const all = Object.values(state.sessions).flatMap((each) => Object.values(each.recent_events));
        expect(log.events(state)).toEqual(all.sort(compareEvents));
      }
    }),
    { seed: 5, numRuns: 200 },
  );
});

/** The Live tab over a state that the test can change. */
async function liveTab(...titles) {
  const home = scratchHome();
  for (const title of titles) liveSession(home, 'shop', { title });
  const state = await snapshot(home);
  const [index, reading, size] = [new SessionIndex(), new Reading(), { width: 160, height: 40 }];
  const tabs = new Tabs({ replica: { state, on() {} } }, {});
  const view = (laterMs = 0) =>
    Object.assign(new View(state, [], size, null, index, reading), { nowMs: Date.now() + laterMs });
  return {
    state,
    press: (key) => tabs.bindings.find(({ keys }) => keys.includes(key)).run(view(), key),
    change(title, fields) {
      const [id, session] = Object.entries(state.sessions).find(([, each]) => each.title === title);
      Object.assign(session, fields);
      index.markPatched([`/sessions/${id}/status`]);
    },
    draw(laterMs) {
      const frame = view(laterMs);
      const lines = widgetsOf(tabs.layout(frame)).flatMap((widget) => widget.draw(frame, size));
      return lines.map((spans) => spans.map(({ text }) => text).join('')).join('\n');
    },
  };
}

test('rows keep their places just after a move, and name their products once there are two', async () => {
  const tab = await liveTab('T-a', 'T-b', 'T-c');
  const order = (laterMs) => tab.draw(laterMs).match(/T-\w/g);
  const [first, second, third] = order();
  expect(tab.draw()).not.toContain('claude');
  tab.press('j');
  tab.change(third, { status: 'waiting', provider: 'codex' });
  expect(order(-60_000)).toEqual([first, second, third]);
  expect(order(60_000)).toEqual([third, first, second]);
  expect(tab.draw()).toMatch(new RegExp(`codex +shop +${third}[^]*┃.*claude +shop +${second}`));
});

test('a frame of the Live tab does not look at ended sessions', async () => {
  const tab = await liveTab('T-live', 'T-over');
  tab.change('T-over', { status: 'ended' });
  const [id, over] = Object.entries(tab.state.sessions).find(([, { title }]) => title === 'T-over');
  let reads = 0;
  tab.state.sessions[id] = new Proxy(over, { get: (target, key) => (reads++, target[key]) });
  tab.change('T-live', { status: 'idle' });
  expect(tab.draw()).not.toContain('T-over');
  tab.change('T-live', { status: 'busy' });
  reads = 0;
  expect(tab.draw()).toContain('● busy');
  expect(reads).toBe(0);
});

test('a value is worked out once for a view, and the next frame is due on the second or when a flash ends', () => {
  vi.useFakeTimers({ now: 600_200, toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const view = new View({}, [], { width: 80, height: 24 }, null);
  const compute = vi.fn((each) => each.msSince(new Date(599_000).toISOString()));
  const age = perView(compute);
  expect([age(view), age(view), compute.mock.calls.length]).toEqual([1200, 1200, 1]);
  expect([view.isBefore(602_500), view.nextFrameInMs]).toEqual([true, 800]);
  expect([view.isBefore(600_500), view.nextFrameInMs]).toEqual([true, 300]);
  expect([view.isBefore(600_100), view.nextFrameInMs]).toEqual([false, 300]);
});

test('a reply that could not be fetched is asked for again after 2 s, although only the time has moved', async () => {
  vi.useFakeTimers({ now: 600_000, toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const entry = { id: 'a', session: { attention: { kind: 'done' } } };
  const request = vi.fn(() => Promise.reject(new Error('workflows is restarting')));
  const replica = { on() {}, connection: { request }, state: { sessions: { a: entry.session } } };
  const newView = () => new View(replica.state, [], { width: 80, height: 24 }, null);
  let details;
  await new Promise((repaint) =>
    (details = new DetailCache({ replica, repaint })).lastReply(newView(), entry),
  );
  const view = newView();
  expect(details.lastReply(view, entry)).toBeNull();
  expect(request).toHaveBeenCalledTimes(1);
  vi.setSystemTime(602_000);
  details.lastReply(newView(), entry);
  expect(request).toHaveBeenCalledTimes(2);
});
