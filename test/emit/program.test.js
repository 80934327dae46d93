import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { bin, run } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { jsonLines, logOf, payloads } from './lines.js';

const LOGS = '.claude/mishkan/logs';
const edit = {
  ...payloads.find((hook) => hook.tool_name === 'Edit' && hook.tool_response),
  session_id: 's1',
};
const inAgent = payloads.find((hook) => hook.agent_id && hook.tool_use_id);
const silent = { exitCode: 0, stdout: '' };

const hook = (home, payload, args = ['hook'], options = {}) =>
  run(home, 'mishkan-emit', args, {
    input: typeof payload === 'string' ? payload : JSON.stringify(payload),
    ...options,
  });

const shell = (home, script, options = {}) =>
  execa('sh', ['-c', script], {
    ...options,
    cwd: home.home,
    reject: false,
    extendEnv: false,
    env: {
      ...home.env,
      MISHKAN_EMIT: bin('mishkan-emit'),
      BUS: fileURLToPath(new URL('../../bus.sh', import.meta.url)),
    },
  });

describe('as a hook', () => {
  test('appends to a private log of the session, at the present time', async () => {
    const home = scratchHome();
    const before = Date.now();
    expect(await hook(home, edit)).toMatchObject({ ...silent, stderr: '' });
    await hook(home, `\ufeff${JSON.stringify(edit, null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`);
    const log = logOf(home, 's1');
    expect(log.map((line) => line.type)).toEqual(['tool_call', 'file_change', 'tool_call', 'file_change']);
    expect(Date.parse(log[0].ts)).toBeGreaterThan(before - 50);
    expect(Date.parse(log[0].ts)).toBeLessThanOrEqual(Date.now());
    expect([LOGS, `${LOGS}/s1.jsonl`].map((path) => statSync(home.path(path)).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
  });

  test('takes the logs folder from a flag on either side, or from the environment', async () => {
    const home = scratchHome({ MISHKAN_LOG_DIR: 'c' });
    await hook(home, edit, ['--log-dir', 'a', 'hook']);
    await hook(home, edit, ['hook', '--unknown', '--log-dir=b']);
    await hook(home, edit);
    for (const folder of 'abc') expect(jsonLines(home.path(folder, 's1.jsonl'))).toHaveLength(2);
  });

  test.each([
    ['nothing', '', 'not valid JSON'],
    ['garbage', '\x1b[2J{"a', 'not valid JSON'],
    ['an array', '[1]', 'not a JSON object'],
    ['a payload past the limit', () => `{"a":"${'x'.repeat(65 * 2 ** 20)}"}`, 'over 64 MiB'],
  ])('fails open on %s', async (_, input, cause) => {
    const home = scratchHome();
    const result = await hook(home, input.call?.() ?? input);
    expect(result).toMatchObject({ ...silent, stderr: expect.stringContaining(cause) });
    expect(existsSync(home.path(LOGS))).toBe(false);
  });

  test('counts the lines of a write of 20 MB', async () => {
    const home = scratchHome();
    const content = 'a line of ünïcode\n'.repeat(1_000_000);
    const write = {
      ...edit,
      tool_name: 'Write',
      tool_input: { file_path: '/big', content },
      tool_response: {},
    };
    expect(await hook(home, write)).toMatchObject(silent);
    expect(logOf(home, 's1')[1].payload).toMatchObject({ path: '/big', lines_added: 1_000_000 });
  });

  test('waits for a payload that comes in pieces, even on a non-blocking stdin', async () => {
    const home = scratchHome();
    const unblock = home.write('unblock.cjs', 'process.stdin; console.error("ready");');
    const child = run(home, 'mishkan-emit', ['hook'], { env: { NODE_OPTIONS: `--require ${unblock}` } });
    await new Promise((resolve) => child.stderr.once('data', resolve));
    for (const piece of JSON.stringify(edit).match(/.{1,100}/g)) await pause(5, child.stdin.write(piece));
    child.stdin.end();
    await child;
    expect(logOf(home, 's1')).toHaveLength(2);
  });

  test('leaves only whole lines when the room runs out', async () => {
    const home = scratchHome();
    home.write('payload.json', edit);
    const full = await shell(
      home,
      'ulimit -f 3; for n in 1 2 3 4; do "$MISHKAN_EMIT" hook <payload.json || exit; done',
    );
    expect(full).toMatchObject({ ...silent, stderr: expect.stringContaining('no room') });
    const kept = logOf(home, 's1').length;
    await hook(home, edit);
    expect(logOf(home, 's1')).toHaveLength(kept + 2);
  });

  test('neither follows a link, nor waits on a FIFO, nor minds a folder that cannot be made', async () => {
    const home = scratchHome();
    mkdirSync(home.path(LOGS), { recursive: true });
    symlinkSync(home.write('precious', 'kept'), home.path(LOGS, 's1.jsonl'));
    makeFifo(home.path(LOGS, 'fifo.jsonl'));
    expect(await hook(home, edit)).toMatchObject(silent);
    expect(await hook(home, { ...edit, session_id: 'fifo' })).toMatchObject(silent);
    expect(await hook(home, edit, ['hook', '--log-dir', 'precious/logs'])).toMatchObject(silent);
    expect(readFileSync(home.path('precious'), 'utf8')).toBe('kept');
  });

  test('keeps every odd session id inside the logs folder', async () => {
    const home = scratchHome();
    const ids = [
      '../../escape',
      home.path('escape'),
      '..',
      'a\0b',
      'milestones',
      'x'.repeat(300),
      7,
      undefined,
    ];
    await Promise.all(ids.map((session_id) => hook(home, { ...edit, session_id })));
    expect(readdirSync(home.home, { recursive: true }).filter((path) => path.endsWith('.jsonl'))).toEqual([
      `${LOGS}/unknown.jsonl`,
    ]);
    expect(logOf(home, 'unknown')).toHaveLength(2 * ids.length);
  });

  test('eight emitters at once leave only whole lines', async () => {
    const home = scratchHome();
    const refused = (id) => ({
      tool_name: 'Bash',
      tool_use_id: id,
      tool_input: { command: '界'.repeat(300) },
      tool_response: `PreToolUse:Bash hook error: ${'界'.repeat(300)}`,
    });
    // A batch makes each emitter write for long enough to overlap with the others.
    const batches = Array.from({ length: 8 }, (_, n) =>
      Array.from({ length: 500 }, (_, call) => refused(`t${n}-${call}`)),
    );
    await Promise.all(
      batches.map((tool_calls) =>
        hook(home, { hook_event_name: 'PostToolBatch', session_id: 's1', tool_calls }),
      ),
    );
    const ids = logOf(home, 's1').map((line) => line.payload.tool_use_id);
    expect(ids.sort()).toEqual(batches.flatMap((calls) => calls.map((call) => call.tool_use_id)).sort());
  });
});

describe("from someone's own script", () => {
  test('writes the event that the flags describe', async () => {
    const home = scratchHome();
    const flags = '--session s2 --agent guard --tool Bash --outcome blocked --duration-ms 12'.split(' ');
    const payload = { hook: 'guard', decision: 'deny', counts: [1, { a: null }] };
    expect(
      await run(home, 'mishkan-emit', ['hook_fire', ...flags, '--payload', JSON.stringify(payload)]),
    ).toMatchObject(silent);
    await run(home, 'mishkan-emit', ['deploy']);
    expect(logOf(home, 's2')).toMatchObject([
      {
        type: 'hook_fire',
        project: home.home,
        agent: 'guard',
        tool: 'Bash',
        outcome: 'blocked',
        duration_ms: 12,
        payload,
      },
    ]);
    expect(logOf(home, 'unknown')).toMatchObject([
      { type: 'deploy', tool: null, outcome: null, payload: {} },
    ]);
  });

  test.each([
    [[], 'missing required argument'],
    [['x', '--payload', '{oops'], '--payload is not valid JSON'],
    [['x', '--payload', '[]'], 'not a JSON object'],
    [['x', '--session', '../up'], 'letters, digits'],
    [['x', '--outcome', 'fine'], 'Allowed choices'],
    [['x', '--paylod', '{}'], 'Did you mean --payload'],
  ])('refuses %j', async (args, message) => {
    const home = scratchHome();
    expect(await run(home, 'mishkan-emit', args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(home.path(LOGS))).toBe(false);
  });

  test('exits 1 and names a folder that it cannot write to', async () => {
    const home = scratchHome();
    const file = home.write('file', '');
    expect(await run(home, 'mishkan-emit', ['x', '--log-dir', file])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(file),
    });
  });

  test('bus.sh passes its arguments on as text, and never fails its caller', async () => {
    const home = scratchHome();
    const script = `set -eu; . "$BUS"
      bus_emit s3 hook_fire "" completed '{"reason":"two  words; $(touch oops) *"}' "my agent"
      bus_emit_hook hook_fire blocked '{"decision":"deny"}'
      bus_emit s3 hook_fire Bash nonsense; bus_emit
      MISHKAN_EMIT=/missing; bus_emit s3 lost`;
    expect(await shell(home, script, { input: JSON.stringify(inAgent) })).toMatchObject(silent);
    expect(logOf(home, 's3')).toMatchObject([
      { tool: null, agent: 'my agent', payload: { reason: 'two  words; $(touch oops) *' } },
    ]);
    const { session_id, agent_id, agent_type, tool_name, tool_use_id } = inAgent;
    expect(logOf(home, session_id)).toMatchObject([
      {
        agent: agent_type,
        subagent_id: agent_id,
        tool: tool_name,
        payload: { decision: 'deny', tool_use_id },
      },
    ]);
  });
});
