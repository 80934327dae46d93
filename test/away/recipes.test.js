import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { run, startDaemon } from '../support/programs.js';
import { until } from '../support/until.js';
import { agent, started } from './support.js';

const page = readFileSync(new URL('../../docs/away.md', import.meta.url), 'utf8');
const [linux, macos, phone] = [...page.matchAll(/```\w+\n(#![^]*?)```/g)].map(([, script]) => script);

const HOSTILE = `-x "'; touch pwned; $(touch pwned) \`touch pwned\` \\n %s <b>é&`;

/** As much of PyGObject as the recipe may use. */
const GI = `import json
class Gio:
    class BusType: SESSION = 2
    class DBusProxy:
        def new_for_bus_sync(bus, flags, info, name, path, interface): return Desktop(path)
class Desktop:
    def __init__(self, path): assert path == '/org/freedesktop/Notifications'
    def Notify(self, signature, app, replaces, icon, title, body, actions, hints, timeout):
        print(json.dumps([title, body]), file=open('linux.json', 'w'), flush=True)
`;

/** As much of JavaScript for Automation as the recipe may use. */
const OSASCRIPT = `#!/usr/bin/env node
const fs = require('node:fs');
const $ = {
  NSFileHandle: { fileHandleWithStandardInput: { readDataToEndOfFile: fs.readFileSync(0) } },
  NSString: { alloc: { initWithDataEncoding: (data, encoding) => ({ js: data.toString(encoding) }) } },
  NSUTF8StringEncoding: 'utf8',
};
const displayNotification = (body, { withTitle }) => fs.writeFileSync('macos.json', JSON.stringify([withTitle, body]) + '\\n');
const Application = { currentApplication: () => ({ displayNotification }) };
require('node:vm').runInNewContext(fs.readFileSync(process.argv[4], 'utf8'), { $, Application });
`;

test("the page's recipes pass a hostile title on as text", async () => {
  const home = scratchHome();
  const posted = [];
  const ntfy = createServer(async (request, response) => {
    posted.push(await json(request));
    response.writeHead(posted.length === 1 ? 200 : 429).end();
  }).listen(0, '127.0.0.1');
  await once(ntfy, 'listening');
  home.onCleanup(() => ntfy.close());
  const local = phone.replace(/https:\/\/[^']+/, `http://127.0.0.1:${ntfy.address().port}`);
  expect(local.match(/\w+:\/\/[^:/']+/g)).toEqual(['http://127.0.0.1']);
  const install = (name, text) => chmodSync(home.write(`bin/${name}`, text), 0o755);
  install('linux', linux.replace('/usr/bin/python3', '/usr/bin/env python3'));
  install('macos', macos);
  install('phone.mjs', local);
  install('osascript', OSASCRIPT);
  home.write('python/gi/__init__.py', '');
  home.write('python/gi/repository.py', GI);
  Object.assign(home.env, { PATH: `${home.path('bin')}:${home.env.PATH}`, PYTHONPATH: home.path('python') });
  const session = agent(home, HOSTILE);
  await startDaemon(home);
  for (const name of ['linux', 'macos', 'phone.mjs'])
    await started(home, ['notify', '--exec', `~/bin/${name}`], 'Notifying');

  session.ask('cat <a >b');
  const shown = async (name) => {
    const text = () => (existsSync(home.path(name)) ? readFileSync(home.path(name), 'utf8') : '');
    await until(() => text().endsWith('\n'));
    return JSON.parse(text());
  };
  const title = `shop · ${HOSTILE}`;
  expect(await shown('linux.json')).toEqual([title, 'Approve: Bash cat &lt;a &gt;b']);
  expect(await shown('macos.json')).toEqual([title, 'Approve: Bash cat <a >b']);
  await expect.poll(() => posted).toMatchObject([{ title, message: 'Approve: Bash cat <a >b' }]);
  expect(existsSync(home.path('pwned'))).toBe(false);

  const refused = await run(home, 'mishkan-watch', ['notify', '--test', '--exec', '~/bin/phone.mjs']);
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('ntfy answered 429') });
});
