import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { ROOT } from '../support/opencode.js';
import { settled, startDaemon } from '../support/programs.js';

test.each([
  ['gemini-home', '.gemini'],
  ['opencode-home', ROOT],
  ['pi-home', '.pi'],
])('the rows of %s stay while their sessions are read again for new prices', async (recording, folder) => {
  const scratch = scratchHome().copyFixture(recording, folder);
  const { client } = await startDaemon(scratch);
  const ids = Object.keys((await settled(client)).sessions);
  expect(ids).not.toEqual([]);
  const from = client.frames.length;
  scratch.write('.claude/mishkan/models.json', { 'house-model': { input: 3, output: 15 } });
  await settled(client);
  const removed = client.frames.slice(from).flatMap(({ op, path }) => (op === 'remove' ? path : []));
  expect(ids.filter((id) => removed.includes(`/sessions/${id}`))).toEqual([]);
});
