import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { json, run, snapshot } from '../support/programs.js';
import { folderIn, liveIn, repository } from './support.js';

/** Scripts that leave a file of their name when they run. */
function markers(home) {
  mkdirSync(home.path('ran'));
  const script = (name, path = `scripts/${name}`) => {
    chmodSync(home.write(path, `#!/bin/sh\n: > "${home.path('ran', name)}"\nexit 1\n`), 0o755);
    return home.path(path);
  };
  return { script, ran: () => readdirSync(home.path('ran')).sort() };
}

/** Making and removing a lock changes its folder's time. */
const stampsIn = (folder) =>
  ['.', ...readdirSync(folder, { recursive: true })].map(
    (name) => `${name} ${statSync(`${folder}/${name}`).ctimeMs}`,
  );

function attempt(repo, ...args) {
  try {
    repo.git(...args);
  } catch {
    // The scripts fail, and some take git with them.
  }
}

test('the list, the status and the diff run nothing that a repository names, and write nothing', async () => {
  const home = scratchHome();
  const { script, ran } = markers(home);
  const names = ['clean', 'process', 'included', 'own', 'textconv', 'driver', 'plain', 'touched'];
  const filesWith = (text) => Object.fromEntries(names.map((name) => [name, text]));
  const shop = repository(home, 'shop', filesWith('one\n'));
  shop.git('submodule', 'add', repository(home, 'library').path, 'lib');
  shop.commit('Add the library');
  const lib = folderIn(home, 'shop/lib');
  const session = liveIn(home, shop.path);
  session.runs('git commit -qam Signed', () => {
    shop.commit('Signed', filesWith('two\n'));
    const signature = 'gpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----';
    const signed = home.write(
      'signed',
      shop.git('cat-file', 'commit', 'HEAD').replace('\n\n', `\n${signature}\n\n`),
    );
    shop.git('update-ref', 'HEAD', shop.git('hash-object', '-w', '-t', 'commit', signed));
  });
  // With its size unchanged, git has to read a file to know whether it differs.
  shop.write({ ...filesWith('six\n'), touched: 'two\n' });
  lib.write({ 'a.txt': 'six\n', '.gitattributes': 'a.txt filter=inner\n' });
  utimesSync(`${shop.path}/touched`, 1, 1);
  shop.write({
    '.gitattributes': 'clean filter=a\nprocess filter=B.c\ntextconv diff=t\ndriver diff=d\n',
    '.git/info/attributes': 'included filter=i\nown filter=w\n',
    '.git/more': `[filter "i"]\nclean = ${script('included')}\n`,
  });
  script('hook', 'shop/.git/hooks/post-index-change');
  const config = {
    'extensions.worktreeConfig': 'true',
    'includeIf.onbranch:main.path': 'more',
    'filter.a.clean': script('clean'),
    'filter.B.c.process': script('process'),
    'diff.t.textconv': script('textconv'),
    'diff.d.command': script('driver'),
    'diff.external': script('external'),
    'diff.submodule': 'diff',
    'status.submoduleSummary': 'true',
    'submodule.lib.ignore': 'none',
    'log.showSignature': 'true',
    'gpg.program': script('gpg'),
    'core.pager': script('pager'),
    'pager.worktree': 'true',
    'pager.status': 'true',
    'core.fsmonitor': script('fsmonitor'),
    'filter.a.required': 'true',
  };
  for (const [key, value] of Object.entries(config)) shop.git('config', key, value);
  shop.git('config', '--worktree', 'filter.w.clean', script('own'));
  lib.git('config', 'filter.inner.clean', script('inner-clean'));
  lib.git('config', 'core.fsmonitor', script('inner-fsmonitor'));
  const before = stampsIn(shop.path);

  const state = await snapshot(home);
  const diff = await json(home, 'mishkan-watch', ['diff', session.id, '--json']);
  expect(ran()).toEqual([]);
  expect(stampsIn(shop.path)).toEqual(before);
  expect(state.worktrees[shop.path]).toMatchObject({ branch: 'main', stale: false });
  expect(state.sessions[session.id].git).toMatchObject({ dirty: 9, stale: false });
  expect(diff.uncommitted.files.filter((file) => file.diff?.endsWith('-two\n+six'))).toHaveLength(7);
  expect(diff.uncommitted.files).toHaveLength(9);
  expect(diff.commits).toMatchObject([{ subject: 'Signed', files: { length: 8 } }]);

  // Git by itself does run them. Only the pager needs a terminal.
  for (const name of names) attempt(shop, 'diff', '--', name);
  attempt(lib, 'status');
  attempt(shop, 'log', '-1');
  attempt(shop, 'diff', '--no-ext-diff', '--', 'textconv');
  attempt(shop, 'read-tree', '--empty');
  expect(ran().join(' ')).toBe(
    'clean driver external fsmonitor gpg hook included inner-clean inner-fsmonitor own process textconv',
  );
});

test('a filter that cannot be turned off stops git from being run', async () => {
  const home = scratchHome();
  const { script, ran } = markers(home);
  const shop = repository(home, 'shop');
  shop.write({ 'a.txt': 'two\n', '.gitattributes': '* filter=a=b\n' });
  shop.git('config', 'filter.a=b.clean', script('clean'));
  const { id } = liveIn(home, shop.path);
  const { sessions, sources } = await snapshot(home);
  expect(sessions[id]).toMatchObject({ branch: 'main', git: { dirty: null, stale: true } });
  expect(sources.worktrees.problems).toEqual([expect.stringContaining('cannot be turned off')]);
  expect(await run(home, 'mishkan-watch', ['diff', id])).toMatchObject({ exitCode: 1 });
  expect(ran()).toEqual([]);
});

test('a partial clone fetches nothing, and core.worktree leads nowhere else', async () => {
  const home = scratchHome();
  const { script, ran } = markers(home);
  const [partial, misled] = [repository(home, 'partial'), repository(home, 'misled')];
  const blob = partial.git('rev-parse', 'HEAD:a.txt');
  rmSync(`${partial.path}/.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  partial.write({ 'a.txt': 'changed\n' });
  partial.git('remote', 'add', 'origin', misled.path);
  partial.git('config', 'remote.origin.promisor', 'true');
  partial.git('config', 'remote.origin.uploadpack', script('fetch'));
  home.write('elsewhere/a.txt', 'private\n');
  misled.git('config', 'core.worktree', home.path('elsewhere'));
  const [inPartial, inMisled] = [partial, misled].map(({ path }) => liveIn(home, path));

  expect((await snapshot(home)).sessions[inPartial.id].git).toMatchObject({ dirty: 1, stale: false });
  expect((await run(home, 'mishkan-watch', ['diff', inPartial.id])).stderr).toContain(blob);
  expect((await run(home, 'mishkan-watch', ['diff', inMisled.id])).stdout).toContain(
    'Nothing is uncommitted',
  );
  expect(ran()).toEqual([]);
  attempt(partial, 'diff');
  expect(ran()).toEqual(['fetch']);
});
