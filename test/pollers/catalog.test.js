import { chmodSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Catalog } from '../../src/model/schema/catalog.ts';
import { scratchHome } from '../support/home.js';
import { run, snapshot, startDaemon } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { until } from '../support/until.js';
import { hurriedHome, problems, sessionIn } from './support.js';

const definition = (name, more = '') =>
  `---\nname: ${name}\ndescription: About ${name}\n${more}---\nPRIVATE BODY\n`;
const labels = (definitions) =>
  Object.values(definitions)
    .map(({ origin, name }) => `${origin} ${name}`)
    .sort();

test('the recorded home: its agent, and a skill whose two uses count once', async () => {
  const scratch = scratchHome().copyFixture('claude-home', '.claude');
  const { catalog, cognee } = await snapshot(scratch);
  expect(Object.values(catalog.agents)).toMatchObject([
    { name: 'reviewer', model: 'sonnet', origin: 'user' },
  ]);
  expect(Object.values(catalog.skills)).toMatchObject([{ name: 'changelog', uses: 2 }]);
  expect(cognee).toEqual({});
  rmSync(scratch.path('.claude/.claude.json'));
  expect((await snapshot(scratch)).catalog.skills).toEqual(catalog.skills);
});

test('finds the definitions of every origin, each once', async () => {
  const scratch = scratchHome();
  const shop = sessionIn(scratch, 'shop').cwd;
  sessionIn(scratch, '.');
  const lint = scratch.write('.claude/mishkan/skills/lint/SKILL.md', definition('lint'));
  const notes = scratch.write(
    '.claude/skills/notes.md',
    `${definition('notes')}\nUse when a meeting ends. Be brief.`,
  );
  symlinkSync('../mishkan/skills/lint', scratch.path('.claude/skills/lint'));
  scratch.write('.claude/skills/README.md', '# My skills');
  scratch.write('.claude/skills/bare/SKILL.md', 'No front matter');
  scratch.write('.claude/skills/bare/reference.md', definition('resource'));
  scratch.write('shop/.claude/skills/deploy/SKILL.md', definition('deploy'));
  scratch.write('.claude/plugins/copied/skills/old/SKILL.md', definition('old'));
  const plugins = {};
  for (const name of ['on', 'off', 'removed']) {
    const folder = `.claude/plugins/cache/market/${name}/1.0.0`;
    scratch.write(`${folder}/skills/pdf/SKILL.md`, definition('pdf'));
    scratch.write(`${folder}/agents/helper.md`, definition('helper'));
    if (name !== 'removed')
      plugins[`${name}@market`] = [{ scope: 'user', installPath: scratch.path(folder) }];
  }
  scratch.write('.claude/plugins/installed_plugins.json', { version: 2, plugins });
  scratch.write('.claude/settings.json', { enabledPlugins: { 'on@market': true, 'off@market': false } });
  scratch.write('.claude/.claude.json', { skillUsage: { 'on:pdf': { usageCount: 7, lastUsedAt: 1000 } } });
  scratch.write('.claude/mishkan/skill-discovery/index.json', [
    { name: 'lint', source_path: lint, category: 'quality', triggers: ['style is in doubt'] },
    { name: 'deleted', source_path: scratch.path('.claude/skills/deleted/SKILL.md'), origin: 'user' },
    { name: 'far', source_path: '/far/SKILL.md', origin: 'project' },
  ]);
  scratch.write(
    '.claude/mishkan/design/MISHKAN_decisions.md',
    '# lint\n## D-001 — Style\nRun `lint`.\n## D-002: Other\nlint-fix, splint\n## Appendix\nlint',
  );
  const ada = scratch.write(
    '.claude/agents/web/ada.md',
    definition('ada', 'tools:\n  - Read\n  - Bash\nenv: PLANTED\n'),
  );
  scratch.write('shop/.claude/agents/ada.md', definition('ada'));
  const meta = `export const meta = { name: 'audit', description: 'Checks', whenToUse: 'Weekly', phases: [{ title: 'Scan' }] };`;
  const audit = scratch.write(
    '.claude/mishkan/workflows/a.js',
    `${meta}\n(await import('node:fs')).mkdirSync('${scratch.path('ran')}');`,
  );
  scratch.write('shop/.claude/workflows/unnamed.js', 'return 1');
  scratch.write('.claude/mishkan/org/org.json', {
    groups: [{ id: 'web', hebrew: 'פָּנִים', domain: null, agents: [{ alias: 'ada', short: 'lead' }] }],
  });

  const { catalog, sources } = await snapshot(scratch);
  expect(sources.catalog.problems).toEqual([]);
  expect(Catalog.parse(catalog)).toEqual(catalog);
  expect(labels(catalog.skills)).toEqual([
    'mishkan lint',
    'plugin old',
    'plugin pdf',
    'project deploy',
    'project far',
    'user bare',
    'user notes',
  ]);
  expect(labels(catalog.agents)).toEqual(['plugin helper', 'project ada', 'user ada']);
  expect(labels(catalog.workflows)).toEqual(['mishkan audit', 'project unnamed']);
  expect(catalog.skills).toMatchObject({
    [lint]: {
      category: 'quality',
      triggers: ['style is in doubt'],
      decisions: [{ id: 'D-001', title: 'Style' }],
      uses: 0,
    },
    [notes]: { description: 'About notes', triggers: ['a meeting ends'], decisions: [] },
    [`${shop}/.claude/skills/deploy/SKILL.md`]: { origin_name: shop },
    [`${plugins['on@market'][0].installPath}/skills/pdf/SKILL.md`]: {
      origin_name: 'on',
      uses: 7,
      last_used_at: '1970-01-01T00:00:01.000Z',
    },
  });
  expect(catalog.agents[ada].tools).toBe('Read, Bash');
  expect(catalog.workflows[audit]).toMatchObject({
    description: 'Checks',
    when_to_use: 'Weekly',
    phases: ['Scan'],
  });
  expect(catalog.org).toMatchObject([
    { id: 'web', hebrew: 'פָּנִים', agents: [{ alias: 'ada', short: 'lead', role: null }] },
  ]);
  expect(JSON.stringify(catalog)).not.toMatch(/PRIVATE|PLANTED/);
  expect(existsSync(scratch.path('ran'))).toBe(false);
});

test('follows additions, edits, uses and removals by itself', async () => {
  const scratch = hurriedHome();
  const session = sessionIn(scratch, 'shop');
  const { client } = await startDaemon(scratch);
  const file = 'shop/.claude/skills/deploy/SKILL.md';
  const skill = () => client.state.catalog.skills[scratch.path(file)];
  scratch.write(file, definition('deploy'));
  await expect.poll(skill).toMatchObject({ description: 'About deploy', uses: null });
  scratch.write(file, definition('deploy').replace('About', 'Anent'));
  await expect.poll(skill).toMatchObject({ description: 'Anent deploy' });
  session.append(session.call('t1', 'Skill', { skill: 'deploy' }), session.result('t1'));
  await expect.poll(skill).toMatchObject({ uses: 1 });
  scratch.write('.claude/.claude.json', { skillUsage: { deploy: { usageCount: 5 } } });
  await expect.poll(skill).toMatchObject({ uses: 5 });
  rmSync(scratch.path(file));
  await until(() => !skill());
});

test('broken files are named, and cost only their own entries', async () => {
  const scratch = scratchHome();
  scratch.write('.claude/agents/good.md', definition('good'));
  scratch.write('.claude/skills/good/SKILL.md', definition('good'));
  const broken = (path, content, cause) => `${scratch.write(`.claude/${path}`, content)}: ${cause}`;
  const expected = [
    broken('.claude.json', '{', 'not valid JSON'),
    broken('mishkan/org/org.json', '{"groups": {}}', 'has no list of groups'),
    broken('agents/nameless.md', '---\nmodel: opus\n---\n', 'its front matter has no name'),
    broken('skills/open/SKILL.md', '---\nname: open\n', 'its front matter has no closing ---'),
    broken('skills/yaml/SKILL.md', '---\nname: yaml\ndescription: [oops\n---\n', 'not valid YAML at line 3'),
    broken('workflows/bad.js', '\nexport const = ;', 'not valid JavaScript at line 2'),
    `${scratch.path('.claude/agents/fifo.md')}: not a regular file`,
    expect.stringContaining(`${scratch.path('.claude/skills/loop')}: ELOOP`),
  ];
  makeFifo(scratch.path('.claude/agents/fifo.md'));
  makeFifo(scratch.path('.claude/skills/pipe'));
  symlinkSync('loop', scratch.path('.claude/skills/loop'));
  symlinkSync('.', scratch.path('.claude/agents/again'));
  // Root can read any file.
  if (process.getuid() !== 0) {
    expected.push(broken('agents/locked.md', definition('locked'), 'EACCES: permission denied'));
    chmodSync(scratch.path('.claude/agents/locked.md'), 0);
  }
  const { client } = await startDaemon(scratch);
  expect(problems(client, 'catalog')).toEqual(expect.arrayContaining(expected));
  expect(problems(client, 'catalog')).toHaveLength(expected.length);
  expect([client.state.catalog.agents, client.state.catalog.skills].flatMap(labels)).toEqual([
    'user good',
    'user good',
  ]);
  for (const [program, command] of [
    ['mishkan-watchd', 'status'],
    ['mishkan-watch', 'doctor'],
  ])
    expect((await run(scratch, program, [command])).stdout).toContain('org.json: has no list of groups');
});

test('definitions past the limit are refused by name, and a change in the last is still noticed', async () => {
  const scratch = hurriedHome();
  for (let n = 1000; n <= 3000; n++) scratch.write(`.claude/agents/${n}.md`, definition(n));
  const { client } = await startDaemon(scratch, undefined, { keepFrames: false });
  expect(Object.keys(client.state.catalog.agents)).toHaveLength(2000);
  expect(problems(client, 'catalog')).toEqual([
    `${scratch.path('.claude/agents')}: agents past the limit of 2000 are left out`,
  ]);
  const last = scratch.write('.claude/agents/2999.md', definition('renamed'));
  await until(() => client.state.catalog.agents[last].name === 'renamed');
});

test("a session in a subfolder has its repository's skills and commands, and a plugin what its manifest declares", async () => {
  const scratch = hurriedHome();
  const skill = (path, name) =>
    scratch.write(`${path}/SKILL.md`, `---\nname: ${name}\ndescription: A skill\n---\n`);
  scratch.write('shop/.git/HEAD', 'ref: refs/heads/main\n');
  sessionIn(scratch, 'shop/packages/api');
  skill('shop/.claude/skills/release', 'release');
  scratch.write('shop/.claude/commands/deploy.md', 'Deploy to staging.');
  const plugin = '.claude/plugins/kit';
  const manifest = {
    skills: ['./more', './single', '../../../outside'],
    commands: './extra/lint.md',
    agents: './team',
  };
  scratch.write(`${plugin}/.claude-plugin/plugin.json`, manifest);
  for (const path of ['skills/usual', 'more/added', 'single'])
    skill(`${plugin}/${path}`, path.split('/').at(-1));
  skill('outside/stray', 'stray');
  for (const path of ['extra/lint.md', 'commands/replaced.md']) scratch.write(`${plugin}/${path}`, 'Do it.');
  scratch.write(`${plugin}/team/scout.md`, '---\nname: scout\ndescription: An agent\n---\n');

  const { catalog } = await snapshot(scratch);
  const named = (all) =>
    Object.values(all)
      .map(({ origin, name }) => `${origin} ${name}`)
      .sort();
  expect(named(catalog.skills)).toEqual([
    'plugin added',
    'plugin lint',
    'plugin single',
    'plugin usual',
    'project deploy',
    'project release',
  ]);
  expect(named(catalog.agents)).toEqual(['plugin scout']);
});
