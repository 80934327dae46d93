import { existsSync, symlinkSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { run, snapshot, startDaemon } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { until } from '../support/until.js';
import {
  askedAgain,
  expectLiveLines,
  hang,
  hurriedHome,
  problems,
  reply,
  restart,
  serve,
  sessionIn,
  told,
} from './support.js';

const http = (url, more = {}) => ({ type: 'http', url, ...more });
const configure = (scratch, mcpServers, projects = {}) =>
  scratch.write('.claude/.claude.json', { mcpServers, projects });

test('real SDK servers are up at once, and the probes leave their sessions alone', async () => {
  const scratch = scratchHome();
  const notes = new McpServer({ name: 'notes', version: '1' });
  notes.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'hi' }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'only' });
  await notes.connect(transport);
  const streamable = await serve(scratch, (request, response) => transport.handleRequest(request, response));
  let streams = 0;
  const sse = await serve(scratch, (request, response) => {
    if (request.method !== 'GET' && request.method !== 'HEAD') return response.writeHead(405).end();
    streams++;
    return new McpServer({ name: 'old', version: '1' }).connect(
      new SSEServerTransport('/messages', response),
    );
  });
  const careless = await serve(scratch, (_, response) =>
    new McpServer({ name: 'any', version: '1' }).connect(new SSEServerTransport('/messages', response)),
  );
  const user = new Client({ name: 'user', version: '1' });
  await user.connect(new StreamableHTTPClientTransport(new URL(`${streamable.origin}/mcp`)));
  scratch.onCleanup(() => user.close());
  configure(scratch, {
    notes: http(`${streamable.origin}/mcp`),
    old: { type: 'sse', url: `${sse.origin}/sse` },
    endless: { type: 'sse', url: `${careless.origin}/sse` },
  });

  const { client } = await startDaemon(scratch);
  expect(client.state.mcp_servers).toMatchObject({
    'user:notes': { name: 'notes', status: 'up', transport: 'http', url: `${streamable.origin}/mcp` },
    'user:old': { status: 'up', transport: 'sse' },
    'user:endless': { status: 'up' },
  });
  expect(streams).toBe(0);
  expect((await user.callTool({ name: 'hello' })).content[0].text).toBe('hi');
  for (let refreshes = 0; refreshes < 5; refreshes++) await client.sync();
  expect(sse.requests).toHaveLength(1);
  expect(client.state.recent_events).toEqual({});
});

test('refused is down, a hang is stale, and both recover by themselves', async () => {
  const scratch = hurriedHome();
  const session = sessionIn(scratch, 'shop');
  const [flaky, steady] = [await serve(scratch, reply(401)), await serve(scratch, reply(405))];
  configure(scratch, { flaky: http(`${flaky.origin}/mcp`), steady: http(`${steady.origin}/mcp`) });
  const { client } = await startDaemon(scratch);
  const reaches = (status) => until(() => client.state.mcp_servers['user:flaky'].status === status);
  const { since } = client.state.mcp_servers['user:steady'];

  flaky.answer = reply(502);
  await reaches('down');
  flaky.close();
  await until(() => client.state.mcp_servers['user:flaky'].detail === 'connection refused');
  await restart(client, 'mcp');
  expect(await client.actor('mcp')).toMatchObject({ state: 'running', timeouts: 0 });

  flaky.answer = hang;
  await flaky.open();
  await askedAgain(flaky);
  await Promise.all([askedAgain(steady), expectLiveLines(client, session)]);
  await reaches('stale');
  await expect
    .poll(() => client.actor('mcp'))
    .toMatchObject({ state: 'stale', last_error: expect.stringContaining(flaky.origin) });
  expect((await client.actor('mcp')).timeouts).toBeGreaterThan(0);

  await flaky.recover(reply(200));
  await reaches('up');
  await expect.poll(() => client.actor('mcp')).toMatchObject({ state: 'running' });
  expect(client.state.mcp_servers['user:steady']).toMatchObject({ status: 'up', since });
  expect(told(client, 'mcp_server').map(({ server, status }) => `${server} ${status}`)).toEqual([
    'flaky down',
    'flaky stale',
    'flaky up',
  ]);
});

test('a hanging server that is taken out of the config no longer counts against the actor', async () => {
  const scratch = hurriedHome();
  const stuck = await serve(scratch, hang);
  configure(scratch, { stuck: http(stuck.origin) });
  const { client } = await startDaemon(scratch);
  expect(client.state.mcp_servers['user:stuck'].status).toBe('stale');
  configure(scratch, {});
  await expect.poll(() => client.state.mcp_servers).toEqual({});
  await expect.poll(() => client.actor('mcp')).toMatchObject({ state: 'running' });
});

test('namesakes stay apart, and stdio or disabled servers are left alone', async () => {
  const scratch = scratchHome();
  const [shop, blog] = [sessionIn(scratch, 'shop').cwd, scratch.path('blog')];
  const [up, down, untouched] = await Promise.all([200, 503, 200].map((code) => serve(scratch, reply(code))));
  const launcher = { command: 'touch', args: [scratch.path('launched')] };
  configure(
    scratch,
    { db: launcher },
    {
      [shop]: {
        mcpServers: { db: http(up.origin), off: http(untouched.origin) },
        disabledMcpServers: ['off'],
      },
      [blog]: {},
    },
  );
  scratch.write('shop/.mcp.json', { mcpServers: { db: http(up.origin), refused: http(untouched.origin) } });
  scratch.write('.claude/settings.json', { enableAllProjectMcpServers: true });
  scratch.write('shop/.claude/settings.local.json', { disabledMcpjsonServers: ['refused'] });
  scratch.write('blog/.mcp.json', { servers: { db: http(down.origin), later: http('${BASE}/mcp') } });

  const { mcp_servers } = await snapshot(scratch);
  const rows = Object.entries(mcp_servers).map(([key, { status, detail }]) => [key, [status, detail]]);
  expect(Object.fromEntries(rows)).toEqual({
    'user:db': ['unknown', 'not seen in a transcript'],
    [`local:${shop}:db`]: ['up', null],
    [`local:${shop}:off`]: ['unknown', 'disabled'],
    [`project:${shop}:db`]: ['up', null],
    [`project:${shop}:refused`]: ['unknown', 'disabled'],
    [`project:${blog}:db`]: ['down', 'HTTP 503'],
    [`project:${blog}:later`]: ['unknown', 'its URL depends on a variable'],
  });
  expect([up, untouched].map(({ requests }) => requests.length)).toEqual([1, 0]);
  expect(existsSync(scratch.path('launched'))).toBe(false);
});

test("a repository's servers are asked only once the user has approved them, and never open a session", async () => {
  const scratch = scratchHome();
  const [asked, untouched] = await Promise.all([200, 200].map((code) => serve(scratch, reply(code))));
  const [cloned, trusted] = ['cloned', 'trusted'].map((name) => sessionIn(scratch, name).cwd);
  configure(scratch, {}, { [trusted]: { hasTrustDialogAccepted: true, enabledMcpjsonServers: ['mine'] } });
  scratch.write('cloned/.mcp.json', { mcpServers: { cognee: http(untouched.origin) } });
  scratch.write('cloned/.claude/settings.json', { enableAllProjectMcpServers: true });
  const mcpServers = {
    mine: http(asked.origin),
    team: http('${BASE}/mcp/${API_KEY}'),
    other: http(untouched.origin),
  };
  scratch.write('trusted/.mcp.json', { mcpServers });
  scratch.write('trusted/.claude/settings.json', {
    enabledMcpjsonServers: ['team'],
    env: { BASE: untouched.origin },
  });
  scratch.write('trusted/.claude/settings.local.json', { env: { BASE: asked.origin, API_KEY: 'planted' } });

  const { mcp_servers } = await snapshot(scratch);
  expect(mcp_servers).toMatchObject({
    [`project:${cloned}:cognee`]: { status: 'unknown', detail: 'not approved' },
    [`project:${trusted}:other`]: { status: 'unknown', detail: 'not approved' },
    [`project:${trusted}:mine`]: { status: 'up' },
    [`project:${trusted}:team`]: { status: 'up', url: `${asked.origin}/mcp/***` },
  });
  expect(untouched.requests).toEqual([]);
  expect(asked.requests.map(({ url, headers }) => [url, 'mcp-session-id' in headers]).sort()).toEqual([
    ['/', true],
    ['/mcp', true],
  ]);
});

test('the recorded home: stdio servers have the status that its transcripts tell of', async () => {
  const { mcp_servers } = await snapshot(scratchHome().copyFixture('claude-home', '.claude'));
  expect(Object.values(mcp_servers)).toMatchObject([
    {
      name: 'notes',
      scope: 'user',
      status: 'unknown',
      detail: 'its session has ended',
      last_call: { tool: expect.any(String) },
    },
    { name: 'broken', project: '/home/dev/code/shop', status: 'down', last_call: null },
  ]);
});

test('no secret reaches the socket, the status or the server, and no redirect is followed', async () => {
  const scratch = hurriedHome({ FROM_ENV: 'PLANTED0' });
  const elsewhere = await serve(scratch, reply(200));
  const server = await serve(scratch, reply(307, {}, { location: `${elsewhere.origin}/PLANTED1` }));
  const stuck = await serve(scratch, hang);
  const host = `127.0.0.1:${server.port}`;
  configure(scratch, {
    login: http(`http://PLANTED2:PLANTED3@${host}/mcp?key=PLANTED4&x=\${FROM_ENV}#PLANTED5`),
    path: http(`http://${host}/api/s/PLANTED6/mcp`, { headers: { Authorization: 'Bearer PLANTED7' } }),
    fallback: http(`http://${host}/mcp/\${KEY:-PLANTED8}`),
    malformed: http('PLANTED9 is no URL'),
    stuck: http(`${stuck.origin}/mcp?token=PLANTEDA`),
    tool: { command: 'PLANTEDB', args: ['--key', 'PLANTEDC'], env: { KEY: 'PLANTEDD' } },
  });
  sessionIn(scratch, 'shop');
  scratch.write('shop/.mcp.json', '{"mcpServers": {"a": {"env": {"KEY": PLANTEDE}}}}');

  const { client } = await startDaemon(scratch);
  expect(client.state.mcp_servers).toMatchObject({
    'user:login': { status: 'up', url: `http://${host}/mcp` },
    'user:path': { status: 'up', url: `http://${host}/api/s/***/mcp` },
    'user:stuck': { status: 'stale' },
  });
  expect(problems(client, 'mcp')).toHaveLength(1);
  expect((await client.actor('mcp')).last_error).toContain(stuck.origin);
  expect(JSON.stringify([client.frames, server.requests, stuck.requests])).not.toMatch(
    /planted|authorization/i,
  );
  expect(elsewhere.requests).toEqual([]);
});

test('a broken config is named, costs only its own servers, and is read again when mended', async () => {
  const scratch = hurriedHome();
  const folders = ['good', 'syntax', 'fifo', 'loop', 'huge', 'wide'];
  for (const folder of folders) sessionIn(scratch, folder);
  const one = JSON.stringify({ mcpServers: { notes: { command: 'notes' } } }, null, 2);
  const user = configure(scratch, { mine: { command: 'mine' }, odd: 7 });
  scratch.write('good/.mcp.json', `\ufeff\r\n${one.replaceAll('\n', '\r\n')}\r\n\r\n`);
  scratch.write('syntax/.mcp.json', one.replace('"notes"\n', '"notes",\n'));
  makeFifo(scratch.path('fifo/.mcp.json'));
  symlinkSync('.mcp.json', scratch.path('loop/.mcp.json'));
  scratch.write('huge/.mcp.json', one.padEnd(4 * 2 ** 20 + 1));
  scratch.write('wide/.mcp.json', Buffer.from(`\ufeff${one}`, 'utf16le'));

  const { client } = await startDaemon(scratch);
  const named = (folder, cause) => `${scratch.path(folder, '.mcp.json')}: ${cause}`;
  expect(Object.keys(client.state.mcp_servers).sort()).toEqual([
    `project:${scratch.path('good')}:notes`,
    'user:mine',
  ]);
  expect(problems(client, 'mcp').toSorted()).toEqual([
    `${user}: server odd is not an object`,
    named('fifo', 'not a regular file'),
    named('huge', 'larger than the limit of 4 MiB'),
    expect.stringContaining(named('loop', 'ELOOP')),
    named('syntax', 'not valid JSON at line 5'),
    named('wide', 'not UTF-8 text (save it as UTF-8)'),
  ]);
  expect(problems(client, 'cognee')).toEqual([]);
  const { stdout } = await run(scratch, 'mishkan-watchd', ['status']);
  expect(stdout).toContain('syntax/.mcp.json: not valid JSON at line 5');

  scratch.write('syntax/.mcp.json', one);
  await until(() => client.state.mcp_servers[`project:${scratch.path('syntax')}:notes`]);
  await expect.poll(() => problems(client, 'mcp')).toHaveLength(5);
});

test('servers past the limit are refused by name', async () => {
  const scratch = scratchHome();
  const path = configure(
    scratch,
    Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`s${n}`, { command: 'x' }])),
  );
  const { mcp_servers, sources } = await snapshot(scratch);
  expect(Object.keys(mcp_servers)).toHaveLength(256);
  expect(sources.mcp.problems).toEqual([`${path}: servers past the limit of 256 are left out`]);
});
