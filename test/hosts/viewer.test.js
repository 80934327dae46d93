import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts, unplug } from '../support/hosts.js';
import { openServer } from '../support/panes.js';
import { lacks, liveSession, openViewer, spawnAgent, tableRows } from '../ui/support.js';

test('the viewer tells a far project from the same path here, and shows a lost link and its return', async () => {
  const scratch = scratchHome();
  const far = farHome(scratch);
  nameHosts(scratch, { box: byCommand(far) });
  const cwd = scratch.path('shop');
  mkdirSync(cwd);
  liveSession(scratch, cwd, { title: 'Near work' });
  const session = liveSession(far, cwd, { title: 'Far work' });
  session.append(session.call('toolu_far', 'Bash', { command: 'npm run build' }));
  spawnAgent(session, 'Explore');
  const viewer = await openViewer(scratch, { cwd });
  await viewer.waitFor(/busy .* box:shop +Far work[^]*└ ● Explore/);
  expect(await viewer.after('p', 'shop only')).not.toContain('Far work');
  await viewer.after('p', 'Far work');
  await viewer.after('/ b o x : Enter', lacks('Near work'));

  const plugIn = await unplug(far);
  const down = await viewer.waitFor(/HOSTS DOWN.*\n ⟳ box \S+ unreachable: no route/);
  expect(tableRows(down)).toEqual([expect.stringMatching(/^⟳ stale \d+s box:shop Far work last seen: busy/)]);
  expect(down).toMatch(/1 busy · 1 stale[^]*1 active .*⟳ box down/);
  expect(await viewer.tab('Agents')).toMatch(/box:shop[^]*⟳ Far work[^]*⟳ Explore/);
  plugIn();
  await viewer.waitFor(/● Far work/);
  expect(await viewer.after('1', /Running .*npm run build|Running .*\n.*npm run build/)).not.toMatch(
    /stale|down/i,
  );
});

test('in 80 columns, a long host leaves room for the project, and `o` shows its whole command', async () => {
  const scratch = scratchHome();
  const far = farHome(scratch);
  const host = 'build-17.eu.example';
  nameHosts(scratch, { [host]: byCommand(far) });
  const server = await openServer(far);
  const agent = await server.agent({ title: 'Far work' });
  const viewer = await openViewer(scratch, { cols: 80, rows: 24 });
  await viewer.waitFor(/ build-…:shop +Far work[^]*work:1/);
  const text = await viewer.after('o', `on ${host}, run:\n tmux -S`);
  expect(text.replace(/\s/g, '')).toContain(`${server.socket}attach-t${agent.paneId}`);
});
