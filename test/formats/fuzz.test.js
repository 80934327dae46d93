import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { storeOf } from '../../src/actors/providers.ts';
import { busFacts } from '../../src/formats/bus/line.ts';
import { roleOf } from '../../src/providers/claude/layout.ts';
import { parseRegistryEntry } from '../../src/providers/claude/registry-entry.ts';
import { parseAgentMeta, parseModelCalls, parseTitle } from '../../src/providers/claude/side-files.ts';
import { parseRunScript } from '../../src/providers/claude/workflow-script.ts';
import { parseRunSummary } from '../../src/providers/claude/workflow.ts';
import { formatLine } from '../../src/formats/bus/event-line.ts';
import { eventsOfHook } from '../../src/providers/claude/hook-payload.ts';
import { badRecordCause } from '../../src/formats/json.ts';
import { FactCollector } from '../../src/formats/logs.ts';
import { parseModels } from '../../src/formats/models.ts';
import { StateStore } from '../../src/state/store.ts';
import { PriceList } from '../../src/prices/price-list.ts';
import { HarnessState } from '../../src/model/schema/harness.ts';
import { FakeSession } from '../support/claude.js';
import { fixture } from '../support/scratch.js';

const projects = fixture('claude-home/projects');
const recorded = readdirSync(projects, { recursive: true, withFileTypes: true }).flatMap((entry) => {
  const path = join(entry.parentPath, entry.name);
  const role = entry.isFile() && roleOf(relative(projects, path).replace(/^[^/]+\//, ''));
  return role ? [{ kind: role.kind, text: readFileSync(path, 'utf8') }] : [];
});
const textsOf = (kind) => recorded.filter((file) => file.kind === kind).map((file) => file.text);
const linesOf = (texts) =>
  texts.flatMap((text) => text.trim().split('\n')).filter((line) => line.length < 5000);
const busLines = linesOf([readFileSync(fixture('hook-payloads.jsonl'), 'utf8')]).flatMap((line) =>
  eventsOfHook(JSON.parse(line)).map((event) => formatLine(event, 1.7e12).trim()),
);

const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    null,
    -1,
    1e308,
    2 ** 53,
    0.5,
    '',
    '__proto__',
    'constructor',
    '\x1b[2J',
    '\ud800',
    '+275760-09-13T00:00:00Z',
    '9999-99-99',
    [[]],
    { length: 1e9 },
    { toString: 1 },
  ),
);

function placesIn(value) {
  return value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];
}

/** A real text with some of its values replaced, or with a stretch of its characters replaced. */
const mutationOf = (texts, { json = true } = {}) =>
  fc.oneof(
    {
      weight: json ? 5 : 0,
      arbitrary: fc
        .tuple(
          fc.constantFrom(...texts),
          fc.array(fc.tuple(fc.noBias(fc.nat()), odd), { minLength: 1, maxLength: 4 }),
        )
        .map(([text, changes]) => {
          const record = JSON.parse(text);
          const places = placesIn(record);
          for (const [index, value] of changes) Reflect.set(...places[index % places.length], value);
          return JSON.stringify(record);
        }),
    },
    fc
      .tuple(fc.constantFrom(...texts), fc.noBias(fc.nat()), fc.nat(40), fc.string({ unit: 'binary' }))
      .map(([text, at, length, insert]) => {
        const from = at % text.length;
        return text.slice(0, from) + insert.replaceAll('\n', '') + text.slice(from + length);
      }),
  );

const LOGS = {};
for (const kind of ['transcript', 'journal', 'bus']) LOGS[kind] = await storeOf({ provider: 'claude', kind });

/** The state of one session whose only file gave these facts, or this document. */
function stateOf(kind, content, provider = 'claude', log = LOGS[kind]) {
  const role = {
    provider: kind === 'bus' ? null : provider,
    kind,
    session: 's',
    agent: kind === 'agent_meta' ? 'a' : null,
    run: kind === 'transcript' ? null : 'r',
  };
  const store = new StateStore(
    { prices: new PriceList(), since: 'all', now: () => 1.8e12, onFile() {} },
    { claude_dir: '', projects_dir: '', log_dir: '' },
    [],
  );
  const sighting = {
    cwd: null,
    process: { state: 'alive', pid: 1, startedMs: null },
    stated: { status: 'busy', sinceMs: null, waitingFor: null, waitKind: null },
  };
  store.sessions.held.wantsLiveEvents = true;
  store.sessions.held.hold({
    id: 's',
    provider,
    files: [{ ...role, path: '/f', bornMs: 2e12 }],
    sighting,
    listsProcesses: true,
    hot: true,
  });
  if (Array.isArray(content)) {
    const collector = new FactCollector(log.parser(role));
    content.forEach((line, offset) => collector.line(line, offset));
    store.sessions.held.apply({
      path: '/f',
      generation: 1,
      from: 0,
      to: content.length,
      checkpoint: { end: content.length },
      modifiedMs: 0,
      facts: collector.facts,
    });
  } else store.sessions.held.setDocument('/f', 1, content);
  store.takeChanges();
  return HarnessState.parse(JSON.parse(store.stateJson())).sessions.s;
}

const maker = new FakeSession(null);
const NEIGHBOURS = {
  transcript: [
    (id) => maker.reply({ id, model: 'neighbour' }),
    (session) => session.usage_by_model.neighbour.requests,
  ],
  journal: [
    (agentId) => ({ type: 'started', agentId }),
    (session) => ['first', 'last'].filter((id) => session.agents[id]).length,
  ],
  bus: [
    (type) => ({ ts: '2026-01-01T00:00:00Z', type }),
    (session) => Object.keys(session.recent_events).filter((id) => /^(first|last):/.test(id)).length,
  ],
};

test.each([
  [
    'transcript',
    linesOf(textsOf('transcript')).filter((line) =>
      /"type":"(user|assistant|system|queue-operation)"|deferred_tools/.test(line),
    ),
  ],
  ['journal', linesOf(textsOf('journal'))],
  ['bus', busLines],
])('mutated lines of a %s give a valid state, and their neighbours still count', (kind, lines) => {
  const [neighbour, count] = NEIGHBOURS[kind];
  const [first, last] = ['first', 'last'].map((id) => JSON.stringify(neighbour(id)));
  const property = fc.property(fc.array(mutationOf(lines), { minLength: 1, maxLength: 12 }), (mutated) => {
    expect(count(stateOf(kind, [first, ...mutated, last]))).toBe(2);
  });
  fc.assert(property, { seed: 3, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('mutated lines of a Codex rollout give a valid state, and their neighbours still count', async () => {
  const log = await storeOf({ provider: 'codex', kind: 'transcript' });
  const names = readdirSync(fixture('codex'), { recursive: true }).filter((name) =>
    /rollout-.*\.jsonl$/.test(name),
  );
  const lines = linesOf(names.map((name) => readFileSync(fixture(`codex/${name}`), 'utf8')));
  const line = (type, payload) => JSON.stringify({ timestamp: '2026-01-01T00:00:00Z', type, payload });
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [first, last] = ['first', 'last'].map((id) =>
    line('token_usage_record', { response_id: id, model: 'neighbour', usage }),
  );
  const telling = lines.filter((text) => !/"world_state"|"role":"(developer|user)"/.test(text));
  const property = fc.property(fc.array(mutationOf(telling), { minLength: 1, maxLength: 12 }), (mutated) => {
    const all = [line('session_meta', { id: 's' }), first, ...mutated, line('turn_context', {}), last];
    expect(stateOf('transcript', all, 'codex', log).usage_by_model.neighbour.requests).toBe(2);
  });
  fc.assert(property, { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('mutated lines of a Gemini CLI log give a valid state, and their neighbours still count', async () => {
  const log = await storeOf({ provider: 'gemini', kind: 'transcript' });
  const names = readdirSync(fixture('gemini-home'), { recursive: true }).filter((name) =>
    name.endsWith('.jsonl'),
  );
  const lines = linesOf(names.map((name) => readFileSync(fixture(`gemini-home/${name}`), 'utf8')));
  const timestamp = '2026-01-01T00:00:00Z';
  const header = JSON.stringify({ sessionId: 's', startTime: timestamp });
  const [first, last] = ['first', 'last'].map((id) =>
    JSON.stringify({ id, timestamp, type: 'gemini', model: 'neighbour', tokens: { input: 1, output: 1 } }),
  );
  const telling = lines.filter((text) => !text.startsWith('{"$set":{"lastUpdated"'));
  const property = fc.property(fc.array(mutationOf(telling), { minLength: 1, maxLength: 12 }), (mutated) => {
    const state = stateOf('transcript', [header, first, ...mutated, last], 'gemini', log);
    expect(state.usage_by_model.neighbour.requests).toBe(2);
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('mutated lines of a Pi log give a valid state, and their neighbours still count', async () => {
  const log = await storeOf({ provider: 'pi', kind: 'transcript' });
  const root = fixture('pi-home');
  const names = readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  const lines = linesOf(names.map((name) => readFileSync(join(root, name), 'utf8')));
  const message = { role: 'assistant', model: 'neighbour', usage: { input: 1, output: 1 } };
  // They are later than any fork's header, which would make copies of them.
  const [first, last] = ['first', 'last'].map((id) =>
    JSON.stringify({ type: 'message', id, timestamp: '2027-01-01T00:00:00Z', message }),
  );
  // A summary counts for the model in force.
  const other = JSON.stringify({ type: 'model_change', modelId: 'other', timestamp: '2027-01-01T00:00:00Z' });
  const property = fc.property(fc.array(mutationOf(lines), { minLength: 1, maxLength: 12 }), (mutated) => {
    const state = stateOf('transcript', [first, other, ...mutated, last], 'pi', log);
    expect(state.usage_by_model.neighbour.requests).toBe(2);
  });
  fc.assert(property, { seed: 9, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('mutated lines of a Copilot CLI log give a valid state, and their neighbours still count', async () => {
  const log = await storeOf({ provider: 'copilot', kind: 'transcript' });
  const root = fixture('copilot-home');
  const names = readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
  const lines = linesOf(names.map((name) => readFileSync(join(root, name), 'utf8')));
  const data = { usage: { model: 'neighbour', inputTokens: 1 } };
  const neighbour = JSON.stringify({ type: 'session.usage_record', timestamp: '2026-01-01T00:00:00Z', data });
  const telling = lines.filter((text) => !/^\{"type":"(hook|model|system)\./.test(text));
  // A call's start comes first, without which its prompts and its end would be passed over.
  const starts = lines.filter((text) => text.includes('"tool.execution_start"'));
  const property = fc.property(fc.array(mutationOf(telling), { minLength: 1, maxLength: 12 }), (mutated) => {
    const state = stateOf('transcript', [neighbour, ...starts, ...mutated, neighbour], 'copilot', log);
    expect(state.usage_by_model.neighbour.requests).toBe(2);
  });
  fc.assert(property, { seed: 8, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test.each(
  [
    ['agent_meta', parseAgentMeta, textsOf('agent_meta')],
    ['title', parseTitle, textsOf('title')],
    ['run_summary', parseRunSummary, textsOf('run_summary')],
    ['run_script', parseRunScript, textsOf('run_script'), { json: false }],
    ['side_requests', parseModelCalls, linesOf(textsOf('side_requests'))],
    ['registry entry', parseRegistryEntry, [readFileSync(fixture('claude-home/sessions/4450.json'), 'utf8')]],
    ['models.json', parseModels, ['{"house":{"input":1,"output":2,"long_context":{"above":9,"input":2}}}']],
  ].map(([kind, parse, texts, options]) => [kind, parse, mutationOf(texts, options)]),
)('a mutated %s is read, or refused with a cause', (kind, parse, mutation) => {
  const property = fc.property(mutation, (text) => {
    let document;
    try {
      document = parse(text);
    } catch (error) {
      return void expect(badRecordCause(error)).toMatch(/^no/);
    }
    expect(document.kind ? stateOf(kind, document).status : typeof document).toMatch(/busy|object/);
  });
  fc.assert(property, { seed: 4, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});

test('a script is parsed and never run', () => {
  const script = `globalThis.ran = true; export const meta = { name: 'x', phases: [{ title: (globalThis.ran = 'A') }] };
    phase('A'); await parallel(items.map(work)); for (const x of y) await parallel([a, b]);`;
  expect(parseRunScript(script)).toMatchObject({
    name: 'x',
    phases: null,
    stages: [{ phase: 'A', agents: null, barrier: true }],
  });
  expect(globalThis.ran).toBeUndefined();
});

test('a huge or deeply nested payload is cut down', () => {
  const deep = JSON.parse(`${'{"a":'.repeat(3000)}1${'}'.repeat(3000)}`);
  const wide = Array.from({ length: 5000 }, (_, index) => `item ${index}`);
  const [{ payload }] = busFacts(
    { ts: '2026-01-01T00:00:00Z', type: 'own', payload: { deep, wide, kept: 1 } },
    0,
  );
  expect(payload).toMatchObject({ kept: 1, truncated: true });
  expect(JSON.stringify(payload).length).toBeLessThan(4200);
});
