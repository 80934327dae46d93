import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { settingsOf } from '../../src/cli/settings.ts';
import { readRequests } from '../../src/history/read-history.ts';
import { usageReport } from '../../src/history/usage-report.ts';
import { GROUPINGS } from '../../src/model/usage/groupings.ts';
import { PriceList } from '../../src/prices/price-list.ts';
import { FakeSession } from '../support/claude.js';
import { counts, FakeThread } from '../support/codex.js';
import { scratchHome } from '../support/home.js';
import { Database } from '../support/opencode.js';
import { bin, json, run } from '../support/programs.js';
import { makeFifo, Scratch } from '../support/scratch.js';
import { until } from '../support/until.js';

const PAST = new Date('2026-01-01');
/** A file that has just been written is not cached. One time for all also hides every rewrite from its `mtime`. */
const settle = (path) => fs.utimesSync(path, PAST, PAST);
const cacheOf = (home) => home.path('.cache/mishkan-watch/outlines');

const usage = (home, ...args) => json(home, 'mishkan-watch', ['usage', '--json', ...args]);
const outputOf = async (home, ...args) => (await usage(home, ...args)).totals.tokens_out;
/** Nothing can be read or written below a device. */
const NO_CACHE = { env: { XDG_CACHE_HOME: '/dev/null' } };

/** A turn of one request, with as many bytes around it as real ones have. */
function spend(session, output_tokens, { bytes = 40_000, ...fields } = {}) {
  const content = [{ type: 'text', text: 'A private reply' }];
  session.append(
    session.prompt('A private prompt'),
    session.reply({ usage: { output_tokens }, content, ...fields }),
    session.result('toolu_1', { text: 'x'.repeat(bytes) }),
  );
  settle(session.path);
  return session;
}

function rewrite(path, from, to) {
  fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace(from, to), { flag: 'r+' });
  settle(path);
}

/** Changes a count in the cache and keeps it valid, so that an answer shows whether it came from there. */
function forge(home, from, to) {
  const [, header, body] = /^(.*) \d+\n([^]*)$/.exec(fs.readFileSync(cacheOf(home), 'utf8'));
  const forged = body.replace(`,${from},`, `,${to},`);
  expect(forged).not.toBe(body);
  fs.writeFileSync(cacheOf(home), `${header} ${crc32(forged)}\n${forged}`);
}

describe('every answer is that of a cold read', () => {
  async function answers(config, { sinceMs, provider }) {
    const { history, problems } = await readRequests(config, sinceMs, { provider, onProgress() {} });
    const question = { sinceMs, untilMs: Infinity, prices: new PriceList(), repositoryOf: () => null };
    const reports = GROUPINGS.map((by) => usageReport(history, { by, ...question }));
    return { reports, sessions: history.sessions(), problems };
  }

  const lastCount = /(?<="output_tokens":)\d(?![^]*"output_tokens":)/;
  const CHANGES = {
    append: ({ spend }, n) => spend(n + 1),
    cut: ({ path }, n) => fs.truncateSync(path, Math.floor((fs.statSync(path).size * n) / 10)),
    'rewrite a count': ({ path }, n) => rewrite(path, lastCount, `${(n % 9) + 1}`),
    'rewrite a folder': ({ path }, n) => rewrite(path, /(?<="cwd":"\/work\/)./, `${n}`),
    'break a line': ({ path }) => rewrite(path, /^\{/, '['),
    replace({ path }, n) {
      fs.writeFileSync(`${path}.tmp`, fs.readFileSync(path, 'utf8').replace(lastCount, `${(n % 9) + 1}`));
      fs.renameSync(`${path}.tmp`, path);
    },
    delete: ({ path }) => fs.rmSync(path),
    move({ path }, n) {
      const moved = path.replace(/[^/]+(?=\/[^/]+$)/, `moved-${n}`);
      fs.mkdirSync(dirname(moved), { recursive: true });
      fs.renameSync(path, moved);
    },
    fork({ path }, n) {
      const fork = path.replace(/....(?=\.jsonl$)/, `f0f${n}`);
      fs.copyFileSync(path, fork);
      settle(fork);
    },
  };

  function writersIn(home) {
    const sessions = [new FakeSession(home), new FakeSession(home, { cwd: '/work/api' })];
    const parent = new FakeThread(home);
    const child = new FakeThread(home, { meta: { parent_thread_id: parent.id } });
    return [
      ...[...sessions, sessions[0].subagent('a1')].map((session) => ({
        path: session.path,
        spend: (n) => spend(session, n, { gitBranch: `branch-${n % 2}` }),
      })),
      ...[parent, child].map((thread) => {
        let total = 0;
        const spend = (n) => {
          const info = { last_token_usage: counts(n, n), total_token_usage: counts((total += n), total) };
          thread.prompt('x'.repeat(40_000)).add('event_msg', { type: 'token_count', info });
        };
        return { path: thread.path, spend };
      }),
    ];
  }

  test('whatever happens to the files between runs', async () => {
    const step = fc.record({
      change: fc.constantFrom(...Object.keys(CHANGES)),
      file: fc.nat(4),
      n: fc.nat(9),
      provider: fc.constantFrom(undefined, undefined, 'claude', 'codex'),
      sinceMs: fc.constantFrom(-Infinity, -Infinity, PAST.getTime() + 1),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 14 }), async (steps) => {
      const home = new Scratch();
      try {
        const { config } = settingsOf({}, home.env);
        const writers = writersIn(home);
        for (const writer of writers) {
          for (const n of [3, 4]) writer.spend(n);
          settle(writer.path);
        }
        const first = await answers(config, { sinceMs: -Infinity });
        expect(first.reports[0].totals.tokens_out).toBe(35);
        expect(fs.readFileSync(config.cacheFile, 'utf8').split('\n')).toHaveLength(writers.length + 2);
        for (const { change, file, n, ...question } of steps) {
          const writer = writers[file];
          CHANGES[fs.existsSync(writer.path) ? change : 'append'](writer, n);
          if (fs.existsSync(writer.path)) settle(writer.path);
          const cold = await answers({ ...config, cacheFile: '/dev/null/none' }, question);
          expect(await answers(config, question)).toEqual(cold);
        }
      } finally {
        await home.remove();
      }
    });
    await fc.assert(property, { seed: 24, numRuns: 30 });
  });

  test('with new prices, in another time zone, and after an upgrade', async () => {
    const home = scratchHome({ TZ: 'UTC' });
    const session = new FakeSession(home);
    spend(session, 1111, { timestamp: '2025-12-01T23:00:00Z' });
    spend(session, 5, { timestamp: '2025-12-05T23:00:00' });
    await usage(home);
    forge(home, 1111, 2222);
    home.write('.claude/mishkan/models.json', { 'claude-opus-5-5': { input: 0, output: 1e6 } });
    expect((await usage(home)).totals).toMatchObject({ tokens_out: 2227, cost_usd: 2227 });

    const newer = home.path('newer');
    fs.cpSync(dirname(bin('mishkan-watch')), join(newer, 'bin'), { recursive: true });
    home.write('newer/package.json', { type: 'module' });
    const [build] = fs.readFileSync(cacheOf(home), 'utf8').split(' ');
    for (const name of fs.readdirSync(join(newer, 'bin')))
      rewrite(join(newer, 'bin', name), build, 'f'.repeat(build.length));
    const args = [join(newer, 'bin/mishkan-watch.js'), 'usage', '--json'];
    const { stdout } = await execa(process.execPath, args, { env: home.env, extendEnv: false });
    expect(JSON.parse(stdout).totals.tokens_out).toBe(1116);

    await usage(home);
    home.env.TZ = 'Asia/Tokyo';
    expect((await usage(home)).rows.map(({ key }) => key)).toEqual(['2025-12-02', '2025-12-05']);
  });

  test('for a large log, whose unchanged parts are not parsed again', async () => {
    const home = scratchHome();
    const session = new FakeSession(home);
    for (const n of [1111, 20, 300]) spend(session, n, { bytes: 9 * 2 ** 20 });
    expect(await outputOf(home)).toBe(1431);
    forge(home, 1111, 2222);
    spend(session, 4);
    rewrite(session.path, '"output_tokens":20', '"output_tokens":50');
    expect(await outputOf(home)).toBe(2222 + 50 + 300 + 4);
    rewrite(session.path, '"output_tokens":1111', '"output_tokens":3333');
    expect(await outputOf(home)).toBe(3333 + 50 + 300 + 4);
  });

  test('for the sessions of a database', async () => {
    const home = scratchHome();
    const db = new Database(home);
    let ms = PAST.getTime();
    const [kept, removed] = [1, 2].map(() => db.session({ now: () => ms++ }).prompt());
    kept.step().end({ output: 1111 });
    removed.step().end({ output: 20 });
    expect(await outputOf(home)).toBe(1131);
    forge(home, 1111, 2222);
    removed.remove();
    expect(await outputOf(home)).toBe(2222);
    expect(fs.readFileSync(cacheOf(home), 'utf8')).not.toContain(removed.id);
    const step = kept.step();
    step.end({ output: 5 });
    expect(await outputOf(home)).toBe(1116);
    kept.removeMessage(step.id);
    expect(await outputOf(home)).toBe(1111);
  });
});

describe('a cache that is of no use costs only time', () => {
  const DAMAGE = {
    'a changed count': (path) => rewrite(path, ',1111,', ',2222,'),
    'half a file, as after a kill': (path) => fs.truncateSync(path, fs.statSync(path).size - 30),
    'an empty file': (path) => fs.truncateSync(path),
    'other bytes': (path) => fs.writeFileSync(path, Buffer.alloc(5000, 0xfe)),
    'a FIFO': (path) => (fs.rmSync(path), makeFifo(path)),
    'a folder': (path) => (fs.rmSync(path), fs.mkdirSync(path)),
  };

  test.each(Object.keys(DAMAGE))('%s', async (damage) => {
    const home = scratchHome();
    spend(new FakeSession(home), 1111);
    const before = await run(home, 'mishkan-watch', ['usage']);
    const whole = fs.readFileSync(cacheOf(home));
    DAMAGE[damage](cacheOf(home));
    expect(await run(home, 'mishkan-watch', ['usage'])).toMatchObject({ stdout: before.stdout, stderr: '' });
    expect(fs.readFileSync(cacheOf(home))).toEqual(whole);
  });

  test('a place that cannot be written, which doctor names, and a disk that fills', async () => {
    const home = scratchHome();
    for (let n = 0; n < 10; n++) spend(new FakeSession(home), 10);
    const unwritable = await run(home, 'mishkan-watch', ['usage', '--json'], NO_CACHE);
    expect(unwritable).toMatchObject({ exitCode: 0, stderr: '' });
    const { stdout } = await run(home, 'mishkan-watch', ['doctor'], NO_CACHE);
    expect(stdout).toMatch(/! cache +\/dev\/null\/mishkan-watch\/outlines: .*every report reads all history/);

    const limited = ['-c', 'ulimit -f 2; exec "$@"', 'sh', process.execPath, bin('mishkan-watch')];
    const full = await execa('sh', [...limited, 'usage', '--json'], { env: home.env, extendEnv: false });
    expect(full).toMatchObject({ stdout: unwritable.stdout, stderr: '' });
    expect(await outputOf(home)).toBe(100);
  });

  test('several runs at once, of which some are killed as they write', async () => {
    const home = scratchHome();
    for (let n = 0; n < 50; n++) spend(new FakeSession(home), 10);
    const killed = [1, 2].map(() => run(home, 'mishkan-watch', ['usage']));
    const others = [1, 2, 3].map(() => outputOf(home));
    await until(() => fs.existsSync(cacheOf(home)));
    for (const each of killed) each.kill('SIGKILL');
    await Promise.all(killed);
    expect([...(await Promise.all(others)), await outputOf(home)]).toEqual([500, 500, 500, 500]);
    expect(fs.readdirSync(dirname(cacheOf(home)))).toEqual(['outlines']);
  });
});

describe('what it holds', () => {
  test('is private, has no prompt, reply or cost, and loses the files that are deleted', async () => {
    const home = scratchHome();
    const [kept, deleted] = [1111, 20].map((n) => spend(new FakeSession(home), n));
    await json(home, 'mishkan-watch', ['sessions', '--json', 'private']);
    const text = () => fs.readFileSync(cacheOf(home), 'utf8');
    expect(text()).toContain(deleted.id);
    expect(text()).not.toMatch(/private (prompt|reply)|usd|cost/i);
    expect([dirname(cacheOf(home)), cacheOf(home)].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
    expect((await run(home, 'mishkan-watch', ['doctor'])).stdout).toContain(`${cacheOf(home)} (0.0 MB`);

    // A run that reads less, or reads elsewhere, takes nothing from the next.
    await usage(home, '--provider', 'codex');
    await usage(home, '--since', 'today');
    await usage(home, '--projects-dir', home.path('other'));
    forge(home, 1111, 2222);
    fs.rmSync(deleted.path);
    expect(await outputOf(home)).toBe(2222);
    expect(text()).not.toContain(deleted.id);
    fs.rmSync(kept.path);
    await usage(home);
    expect(fs.existsSync(cacheOf(home))).toBe(false);
  });

  test('stays under 3% of a history of nothing but requests', async () => {
    const home = scratchHome();
    const sessions = Array.from({ length: 200 }, () => spend(new FakeSession(home), 1, { bytes: 0 }));
    const bytes = sessions.reduce((sum, { path }) => sum + fs.statSync(path).size, 0);
    expect([await outputOf(home), await outputOf(home)]).toEqual([200, 200]);
    expect(fs.statSync(cacheOf(home)).size).toBeLessThan(0.03 * bytes);
  });
});
