import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { longCommand, longText } from '../../src/formats/long-text.ts';
import { summary } from '../../src/formats/text.ts';
import { FakeSession } from '../support/claude.js';
import { scratchHome } from '../support/home.js';
import { startDaemon } from '../support/programs.js';

const SECRET = 'Zq9planted7Xw2Lm4Rt8Yv';

const COMMANDS = [
  `API_KEY=${SECRET} npm start`,
  `export DB_PASSWORD="${SECRET} and more"`,
  `curl -H 'Authorization: Bearer ${SECRET}' https://example.test`,
  `curl -H "X-Api-Key: ${SECRET}" https://example.test`,
  `curl -u admin:${SECRET} https://example.test`,
  `curl -d '{"password": "${SECRET}"}' https://example.test`,
  `git clone https://user:${SECRET}@example.test/repo.git`,
  `wget "https://example.test/file?access_token=${SECRET}&page=2"`,
  `deploy --token ${SECRET}`,
  `mysql -u root -p${SECRET} shop`,
  `echo '{"password":    "${SECRET}"}'`,
  `const token  =  '${SECRET}'`,
  `PASS=${SECRET} ./deploy`,
  `redis-cli -h cache -a ${SECRET} ping`,
  `openssl rsa -passin pass:${SECRET}`,
  `gh secret set DEPLOY --body ${SECRET}`,
  `psql postgres://app:${SECRET}/x@db.example.test/shop`,
  `curl -d @- https://hooks.slack.com/services/T01/B02/${SECRET}`,
  `curl https://discord.com/api/webhooks/123/${SECRET}`,
  `curl https://api.telegram.org/bot123456:${SECRET}/getMe`,
  `echo sk-ant-${SECRET}`,
  `echo ghp_${SECRET}`,
  `${'x'.repeat(180)} SECRET=${SECRET}`,
  `PASS\x1b[0mWORD=${SECRET}`,
];

test.each(COMMANDS)('masks %j', (command) => {
  expect(summary(command)).not.toContain(SECRET.slice(0, 6));
});

test.each([
  'git log --author=ada -p',
  'grep -rn tokens src/tokenizer.ts',
  'docker run -p 80:80 web',
  'ssh git@example.test',
  'curl http://localhost:4873/@scope/name',
  'tests pass: 12',
])('leaves %j alone', (command) => {
  expect(summary(command)).toBe(command);
});

test.each([
  'const password: string = "@"',
  'private readonly apiKey?: string | null = `@`;',
  'password: Optional[str] = "@"',
  'password = b"@"',
  'password = """@"""',
  'password := "@"',
  'var password string = "@"',
  'const PASSWORD: &str = "@";',
  'const PASSWORD: &\'static str = "@";',
  'let token = String::from("@");',
  'char password[] = "@";',
  '#define WIFI_PASSWORD "@"',
  "'password' => '@',",
  ':password=>"@"',
  "define('DB_PASSWORD', '@');",
  'os.getenv("DB_PASSWORD", "@")',
  'config["password"] = "@"',
  'dataSource.setPassword("@");',
  'process.env.JWT_SECRET || "@"',
  'if (password === "@") {',
  "auth: { user: 'me', pass: '@' }",
  'const clientSecret =\n+  "@";',
  'password <- "@"',
  '<password>@</password>',
  '<db:Password type="text"><![CDATA[@]]></db:Password>',
  '<add key="ApiKey" value="@" />',
  '- name: DB_PASSWORD\n  value: "@"',
  '{"name": "DB_PASSWORD", "value": "@"}',
  'variable "db_password" {\n  type = string\n  default = "@"\n}',
  'ENV DB_PASSWORD "@"',
  "CREATE USER app IDENTIFIED BY '@';",
  "ALTER ROLE app WITH PASSWORD '@';",
  'Don\'t commit `password = "@"`',
  '{"headers": {"Authorization": "@"}}',
])('masks the value in %j', (code) => {
  for (const value of ['hunter2', 'hunter2 horse', 'hunter2;&$horse']) {
    const text = code.replace('@', () => value);
    expect(longText(text, 1000)).not.toMatch(/hunter2|horse/);
    expect(summary(text)).not.toMatch(/hunter2|horse/);
  }
});

test.each([
  'password: |\n  hunter2',
  'machine example.test login me password hunter2',
  'requirepass hunter2',
  'Server=db;Uid=me;Pwd=hunter2;',
  'DB_PASSWORD=a(b<c$hunter2',
])('masks the word in %j', (text) => {
  expect(longText(text, 1000)).not.toContain('hunter2');
});

test.each([
  'function login(password: string) {',
  'const token = await fetchToken();',
  'password = os.environ["DB_PASSWORD"]',
  'const fields = ["password", "email"];',
  'list.map((token) => token.id)',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) {\n  return key;',
])('leaves the code %j alone', (code) => {
  expect(longText(code, 1000)).toBe(code);
});

const KEYS = [
  generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
  generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
].map((pem) => pem.trim().split('\n'));

test.each([
  ['quoted', (line) => `  "${line}\\n" +\n`],
  ['numbered', (line, at) => `    ${at + 1}\t${line}\n`],
  ['prefixed by a log', (line) => `web-1  | 2026-01-01T10:00:00Z ${line}\r\n`],
  ['in a diff of a comment', (line) => `+# ${line}\n`],
  ['found by grep', (line, at) => `keys/id.pem:${at}:${line}\n`],
  ['in one JSON string', (line) => `${line}\\n`],
  ['joined by spaces', (line) => `${line} `],
  ['echoed', (line) => `echo '${line}' >> id.pem\n`],
])("masks a private key's lines when they are %s", (_, dress) => {
  for (const lines of KEYS) {
    const text = lines.map(dress).join('');
    for (const shown of [longText(text, 9000), summary(text, 9000), longCommand(text, 9000)])
      for (const line of lines.slice(1, -1)) expect(shown).not.toContain(line.slice(-12));
  }
});

test('masks the lines of a key whose first line is out of sight', () => {
  const lines = KEYS[2].slice(3);
  const shown = longText(lines.map((line) => `web-1 | ${line}`).join('\n'), 9000);
  for (const line of lines.slice(0, -1)) expect(shown).not.toContain(line.slice(-12));
});

test('no planted secret, prompt, reply, file content or escape sequence reaches the socket', async () => {
  const home = scratchHome();
  const { client } = await startDaemon(home);
  await client.request({ op: 'subscribe', events: true });
  const one = new FakeSession(home).register({ waitingFor: '\x1b]0;title\x07dialog', status: 'waiting' });
  home.write(`.claude/sessions/${process.pid}.abc.key`, SECRET);
  one.append(
    one.prompt(`Use ${SECRET}`),
    one.reply({
      content: [
        { type: 'text', text: SECRET },
        { type: 'thinking', thinking: SECRET },
      ],
    }),
  );
  one.append({ type: 'custom-title', customTitle: '\x1b[2Jtitle\u009b31m\u202e' });
  one.append(
    one.call('w', 'Write', { file_path: '/a\x1b[31m', content: SECRET }),
    one.result('w', { text: SECRET }),
  );
  one.append(one.call('a', 'Agent', { prompt: SECRET, description: 'Look' }));
  one.append(
    one.call('f', 'WebFetch', { url: `https://u:${SECRET}@example.test/?key=${SECRET}` }),
    one.result('f'),
  );
  for (const [index, command] of COMMANDS.entries()) {
    one.append(
      one.call(`c${index}`, 'Bash', { command }),
      one.result(`c${index}`, { error: true, text: `Failed: ${command}` }),
    );
    const payload = { reason: command, env: { GITHUB_TOKEN: SECRET }, headers: { Authorization: SECRET } };
    home.append(`.claude/mishkan/logs/${one.id}.jsonl`, {
      ts: new Date().toISOString(),
      type: 'hook_fire',
      payload,
    });
  }
  home.write(one.file.replace('.jsonl', '/custom-title.json'), `{"password": ${SECRET}}`);
  const state = await client.sync();
  await client.request({ op: 'status' });
  expect(state.sessions[one.id].tool_outcomes.error).toBe(COMMANDS.length);
  expect(client.events().filter((event) => event.type === 'hook_fire')).toHaveLength(COMMANDS.length);
  const wire = JSON.stringify(client.frames);
  expect(wire).not.toContain(SECRET.slice(0, 6));
  expect(wire).not.toMatch(/\\u00[01]|[\u007f-\u009f\u202e]/);
});
