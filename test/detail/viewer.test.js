import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { connectTo, startDaemon } from '../support/programs.js';
import { openViewer } from '../ui/support.js';
import { ASKING, outputFile, recorded, sessionWith } from './support.js';

/** A socket in front of the daemon's. It notes what clients send. */
async function relay(home) {
  const [path, sent] = [home.path('relay.sock'), []];
  const server = createServer((client) => {
    const daemon = connectTo(home.socket);
    for (const [from, to] of [
      [client, daemon],
      [daemon, client],
    ])
      from.on('error', () => {}).on('close', () => to.destroy());
    client.on('data', (chunk) => sent.push(`${chunk}`) && daemon.write(chunk));
    daemon.pipe(client);
  });
  await once(server.listen(path), 'listening');
  home.onCleanup(() => server.close());
  return { args: ['--socket', path], detailRequests: () => sent.join('').split('"op":"detail"').length - 1 };
}

test('the selection follows its session from prompt to output to reply, and asks for nothing while all is quiet', async () => {
  const home = scratchHome();
  const input = { command: './migrate.sh', description: 'Migrate the database' };
  const session = sessionWith(home, { ...ASKING, slot: 900 }, ['Bash', input]);
  const id = `toolu_0_${session.id}`;
  await startDaemon(home);
  const { args, detailRequests } = await relay(home);
  const viewer = await openViewer(home, { args });
  await viewer.waitFor('Wants to run: Migrate the database');

  const output = home.write(outputFile(session, 'b1'), 'step one\n');
  session
    .append(session.record('call-started', { toolUseId: id, name: 'Bash', input }))
    .register({ slot: 900 });
  expect(await viewer.waitFor('│ step one')).not.toContain('Wants to run');
  appendFileSync(output, 'step two\n');
  await viewer.waitFor('│ step two');

  const reply = session.reply({ content: [{ type: 'text', text: 'Migrated.\nNothing was lost.' }] });
  reply.message.stop_reason = 'end_turn';
  session.append(session.result(id), reply).register({ slot: 900, status: 'idle' });
  await viewer.waitFor(/Migrated\. Nothing was lost\.[^]*Last reply [2-9]s ago/);
  const before = detailRequests();
  await viewer.waitFor(/Last reply (?:[7-9]|\d\d)s ago/);
  expect(detailRequests()).toBe(before);
});

test('Enter lays a row out for a person, and x gives its JSON', async () => {
  const home = scratchHome().copyFixture('claude-home', '.claude');
  recorded(home, 'plan', ASKING);
  const viewer = await openViewer(home, { args: ['--since', 'all'] });
  expect(await viewer.after('Enter', /══ DETAIL[^]*4\. Backfill 2M rows[^]*model +opus-5-6/)).not.toContain(
    '"model"',
  );
  await viewer.after('x', '"model": "claude-opus-5-6"');
  await viewer.tab('Workflows');
  await viewer.after('Enter', /══ DETAIL[^]*status +\w+ · \S+ · est\. \$/);
  await viewer.tab('Agents');
  await viewer.after('g Enter', /══ DETAIL[^]*usage tokens in +[\d,]+/);
});
