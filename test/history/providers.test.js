import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { ROOT } from '../support/opencode.js';
import { json, snapshot } from '../support/programs.js';

const everyProduct = () =>
  scratchHome()
    .copyFixture('codex/0.177', '.codex')
    .copyFixture('codex/0.130', '.codex')
    .copyFixture('copilot-home', '.copilot')
    .copyFixture('gemini-home', '.gemini')
    .copyFixture('opencode-home', ROOT);
const rowsOf = async (home, ...args) => (await json(home, 'mishkan-watch', [...args, '--json'])).rows;

test("every product's sessions are listed as the daemon has them, and found by the files they changed", async () => {
  const home = everyProduct();
  const [rows, { sessions }] = await Promise.all([rowsOf(home, 'sessions'), snapshot(home)]);
  expect(rows.map(({ id }) => id).sort()).toEqual(Object.keys(sessions).sort());
  for (const row of rows) {
    const { provider, title, project, branch, last_record_at, usage } = sessions[row.id];
    expect.soft(row).toMatchObject({ provider, title, project, branch, cost_usd: usage.cost_usd });
    // A scan does not read when the last call of a reply ended, where only that reply says so.
    expect.soft(Math.abs(Date.parse(last_record_at) - Date.parse(row.last_record_at))).toBeLessThan(2000);
    expect.soft(row.resume).toMatch(new RegExp(`^(mkdir -p .+ && )?cd .+ && ${provider} .+ ${row.id}$`));
  }
  for (const provider of ['codex', 'copilot', 'gemini', 'opencode']) {
    const { id } = rows.find((row) => row.provider === provider && sessions[row.id].changes.files > 0);
    const { changed_files } = await json(home, 'mishkan-watch', ['show', id, '--json']);
    const found = await rowsOf(home, 'sessions', changed_files.at(-1).path, '--provider', provider);
    expect.soft(found.map((row) => row.id)).toContain(id);
    expect.soft(found.every((row) => row.provider === provider)).toBe(true);
  }
}, 120_000);

test('usage has a row for each product', async () => {
  const rows = await rowsOf(everyProduct(), 'usage', '--by', 'provider');
  expect(rows.map(({ key }) => key).sort()).toEqual(['codex', 'copilot', 'gemini', 'opencode']);
});
