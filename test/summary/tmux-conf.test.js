import { chmodSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ASKING } from '../detail/support.js';
import { scratchHome } from '../support/home.js';
import { openServer } from '../support/panes.js';
import { bin, stopDaemon } from '../support/programs.js';

const page = readFileSync(new URL('../../docs/day.md', import.meta.url), 'utf8');
const [, conf] = /```tmux\n([^]*?)```/.exec(page);

test("the page's three lines give a status bar, a popup and a jump key", async () => {
  expect(conf.trim().split('\n')).toHaveLength(3);
  const home = scratchHome();
  home.onCleanup(() => stopDaemon(home));
  chmodSync(
    home.write('bin/mishkan-watch', `#!/bin/sh\nexec ${process.execPath} ${bin('mishkan-watch')} "$@"\n`),
    0o755,
  );
  home.env.PATH = `${home.path('bin')}:${home.env.PATH}`;
  const server = await openServer(home);
  const agent = await server.agent({ title: 'Fix #{pid} cart', ...ASKING });
  await server.tmux('source-file', home.write('tmux.conf', conf));
  await server.tmux('set', '-g', 'display-time', '0');
  const desk = await server.attach();
  await desk.waitFor(/⏸ 1 \$\S+ \d\d:\d\d/);

  await desk.press('C-b', 'N');
  await expect.poll(desk.shownPane).toBe(agent.paneId);
  await desk.press('C-b', 'N');
  await desk.waitFor('Fix {pid} cart: you are already there');

  await server.tmux('switch-client', '-c', desk.tty, '-t', desk.ownPane);
  await desk.press('C-b', 'W');
  await desk.waitFor('Fix #{pid} cart');
  await desk.press('o');
  await expect.poll(desk.shownPane).toBe(agent.paneId);
  await desk.waitFor((text) => !text.includes('ACTIVE'));
});
