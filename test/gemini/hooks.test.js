import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseSettings } from '../../src/formats/hook-settings.ts';
import { scratchHome } from '../support/home.js';
import { run } from '../support/programs.js';

const SETTINGS = `{
  // Gemini CLI allows comments.
  "ui": {
    "theme": "Dark"
  }, // After a comma
  "hooks": {
    // Mine go here.
    "Notification": [
      /* None yet */
    ] // After the last
  }
}
`;

test('hooks are installed with a backup and a timeout in milliseconds, and removed without a trace', async () => {
  const home = scratchHome();
  const path = home.write('.gemini/settings.json', SETTINGS);
  const hooks = (verb) => run(home, 'mishkan-watchd', ['hooks', verb, '--provider', 'gemini']);
  expect((await hooks('install')).exitCode).toBe(0);
  const command = expect.stringMatching(/mishkan-emit\S* hook --provider gemini$/);
  expect(parseSettings(readFileSync(path, 'utf8'), true).hooks).toEqual({
    Notification: [{ hooks: [{ type: 'command', name: 'mishkan-watch', command, timeout: 10_000 }] }],
  });
  const backups = readdirSync(home.path('.gemini')).filter((name) => name !== 'settings.json');
  expect(backups.map((name) => readFileSync(home.path('.gemini', name), 'utf8'))).toEqual([SETTINGS]);
  expect((await run(home, 'mishkan-watch', ['doctor'])).stdout).toMatch(/gemini.hooks .*installed for 1/);
  await hooks('uninstall');
  expect(readFileSync(path, 'utf8')).toBe(SETTINGS);
});
