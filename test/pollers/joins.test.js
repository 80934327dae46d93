import { expect, test } from 'vitest';
import { PolledState } from '../../src/state/polled/polled-state.ts';
import { Polled } from '../../src/model/schema/harness.ts';

const START_MS = Date.UTC(2026, 0, 1, 12);
const at = (minutes) => new Date(START_MS + minutes * 60_000).toISOString();

const session = (project, fields = {}) => ({
  project,
  status: 'busy',
  started_at: at(-60),
  agents: {},
  mcp: {},
  skill_uses: {},
  terminals: {},
  ...fields,
});
const agent = (name, fields = {}) => ({
  name,
  status: 'running',
  started_at: at(-30),
  worktree: null,
  terminals: {},
  ...fields,
});
const stdio = (name, scope, project) => ({
  name,
  scope,
  project,
  transport: 'stdio',
  url: null,
  unprobed: 'not seen',
  disabled: false,
  probe: null,
});
const seen = (status, minutes, tool) => ({
  status,
  at: at(minutes),
  detail: null,
  last_call: tool ? { ts: at(minutes), tool } : null,
});
const skill = (name, path, project = null) => [
  path,
  {
    name,
    path,
    description: null,
    origin: project ? 'project' : 'user',
    origin_name: project,
    category: null,
    triggers: [],
    decisions: [],
    invokedAs: [name],
  },
];
const definitions = (...skills) => ({
  org: [],
  agents: {},
  workflows: {},
  skills: Object.fromEntries(skills),
});
const listing = (...paths) =>
  Object.fromEntries(
    paths.map((path) => [path, { repository: paths[0], branch: 'b', head: null, prunable: false }]),
  );

function polled(readings) {
  const state = new PolledState();
  state.publish(readings, START_MS);
  let before = {};
  const view = (sessions) => {
    for (const id of Object.keys({ ...before, ...sessions })) state.sessionChanged(id, sessions[id]);
    before = sessions;
    return state.view();
  };
  return { state, view };
}

const each = (record, pick) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, pick(value)]));

test('a sighting goes to the server that its session uses, and an unconfigured server gets a row', () => {
  const servers = {
    user: stdio('my.db', 'user', null),
    shared: stdio('my.db', 'project', '/shop'),
    local: stdio('my.db', 'local', '/shop'),
    blog: stdio('my.db', 'project', '/blog'),
  };
  const { state, view } = polled({ servers });
  const { mcp_servers } = Polled.parse(
    view({
      a: session('/shop/src', { mcp: { my_db: seen('down', -5), claude_ai_Gmail: seen('up', -9, 'list') } }),
      b: session('/shop', { mcp: { my_db: seen('up', -8, 'query') } }),
      c: session('/shopping', { mcp: { my_db: seen('up', -7, 'insert'), extra: seen('up', -6) } }),
    }),
  );
  expect(each(mcp_servers, ({ status, last_call }) => [status, last_call?.tool])).toEqual({
    user: ['up', 'insert'],
    shared: ['unknown', undefined],
    local: ['down', 'query'],
    blog: ['unknown', undefined],
    'session:claude_ai_Gmail': ['up', 'list'],
    'session:/shopping:extra': ['up', undefined],
  });
  expect(state.events.unpublished.splice(0)).toEqual([]);
  expect(Object.values(view({}).mcp_servers).map(({ status }) => status)).toEqual(Array(4).fill('unknown'));
});

test('a stdio server that fails or recovers now is news, once', () => {
  const { state, view } = polled({ servers: { notes: stdio('notes', 'user', null) } });
  const newsOf = (sessions) => (
    view(sessions),
    state.events.unpublished.splice(0).map(({ payload }) => payload.status)
  );
  const saying = (status, minutes) => session('/shop', { mcp: { notes: seen(status, minutes) } });
  expect(newsOf({ a: saying('up', 1) })).toEqual([]);
  expect(newsOf({ a: saying('unknown', 1.5) })).toEqual([]);
  expect(newsOf({ a: saying('down', 2) })).toEqual(['down']);
  expect(newsOf({ a: saying('down', 3) })).toEqual([]);
  // A session is read again from the start when one of its files is replaced.
  expect(newsOf({})).toEqual([]);
  expect(newsOf({ a: saying('down', 3) })).toEqual([]);
  expect(newsOf({ a: saying('down', 3), b: saying('up', 4) })).toEqual(['up']);
  expect(newsOf({ a: saying('down', 3) })).toEqual([]);
});

test('skill uses are never counted twice, nor for a namesake in another project', () => {
  const { view } = polled({
    definitions: definitions(
      skill('old', 'old'),
      skill('new', 'new'),
      skill('unused', 'unused'),
      skill('deploy', 'shop', '/shop'),
      skill('deploy', 'blog', '/blog'),
    ),
    skillUsage: {
      old: { count: 40, last_used_at: at(-1) },
      new: { count: 1, last_used_at: at(-9) },
      deploy: { count: 9, last_used_at: at(-9) },
    },
  });
  const used = (count, minutes) => ({ count, last_used_at: at(minutes) });
  const { catalog } = view({
    a: session('/shop', { skill_uses: { old: used(2, -3), new: used(1, -9), deploy: used(3, -2) } }),
    b: session('/blog', { skill_uses: { new: used(1, 5), clear: used(1, 0) } }),
  });
  expect(each(catalog.skills, ({ uses, last_used_at }) => [uses, last_used_at])).toEqual({
    old: [40, at(-1)],
    new: [2, at(5)],
    unused: [0, null],
    shop: [3, at(-2)],
    blog: [null, null],
  });
});

test('a worktree belongs to its working agent, and its events say so', () => {
  const { state, view } = polled({ repositories: { git: listing('/shop', '/left') } });
  const agents = {
    done: agent('writer', { worktree: '/w', status: 'completed', started_at: at(-1) }),
    busy: agent('tester', { worktree: '/w' }),
  };
  const sessions = {
    a: session('/shop', { status: 'ended' }),
    b: session('/w', { agents }),
    c: session('/left', { status: 'ended' }),
  };
  state.publish({ repositories: { git: listing('/shop', '/left', '/w') } }, START_MS + 1);
  expect(each(view(sessions).worktrees, ({ owner }) => owner)).toEqual({
    '/shop': null,
    '/left': { session: 'c', agent_id: null, agent: null },
    '/w': { session: 'b', agent_id: 'busy', agent: 'tester' },
  });
  expect(state.events.unpublished.splice(0)).toMatchObject([
    { session: null, project: '/shop', agent: 'tester', payload: { op: 'add' } },
  ]);
});

test('a terminal is driven by the conversation that named it last', () => {
  const { view } = polled({
    terminals: { one: { id: 'T1', driver: null }, two: { id: 'T2', driver: null } },
  });
  const drivers = (minutes) => {
    const a = session('/shop', { agents: { x: agent('tester', { terminals: { T1: at(2) } }) } });
    return each(
      view({ a, b: session('/blog', { terminals: { T1: at(minutes) } }) }).terminals,
      ({ driver }) => driver,
    );
  };
  expect(drivers(1)).toEqual({ one: { session: 'a', agent_id: 'x', agent: 'tester' }, two: null });
  expect(drivers(3).one).toEqual({ session: 'b', agent_id: null, agent: null });
});

test('the view is joined again only when a session has changed', () => {
  const { view } = polled({
    repositories: { git: listing('/shop') },
    servers: { notes: stdio('notes', 'user', null), other: stdio('other', 'user', null) },
    definitions: definitions(skill('lint', 'lint')),
    terminals: { one: { id: 'T1', driver: null } },
  });
  const sessions = (minutes) => ({
    a: session('/shop', { mcp: { notes: seen('up', minutes) }, terminals: { T1: at(minutes) } }),
  });
  const [first, same, later] = [1, 1, 2].map((minutes) => view(sessions(minutes)));
  for (const key of Object.keys(first)) expect(same[key], key).toBe(first[key]);
  expect(later.mcp_servers.notes).not.toBe(first.mcp_servers.notes);
  expect(later.mcp_servers.other).toEqual(first.mcp_servers.other);
  expect(later.terminals).toEqual(first.terminals);
});
