import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatLine } from '../../src/formats/bus/event-line.ts';
import { eventsOfHook } from '../../src/providers/claude/hook-payload.ts';
import { openClient, settled, startDaemon } from '../support/programs.js';
import { fixture, Scratch } from '../support/scratch.js';

const ACTORS = ['aggregator', 'sessions', 'transcripts', 'transcripts', 'workflows', 'bus'];

/** The recorded transcripts, and the bus logs that their hooks would have written. */
function recordedFiles() {
  const root = fixture('claude-home');
  const files = new Map();
  for (const entry of readdirSync(join(root, 'projects'), { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files.set(relative(root, path), readFileSync(path));
  }
  for (const codex of ['0.177', '0.130'].map((version) => fixture(`codex/${version}`))) {
    for (const name of readdirSync(codex, { recursive: true }).filter((each) => each.endsWith('.jsonl')))
      files.set(`../.codex/${name}`, readFileSync(join(codex, name)));
  }
  const gemini = fixture('gemini-home');
  for (const name of readdirSync(gemini, { recursive: true }).filter((each) => /\.jsonl?$|_root$/.test(each)))
    files.set(`../.gemini/${name}`, readFileSync(join(gemini, name)));
  const copilot = fixture('copilot-home');
  for (const name of readdirSync(copilot, { recursive: true }).filter((each) =>
    /\.(jsonl|yaml|db)$/.test(each),
  ))
    files.set(`../.copilot/${name}`, readFileSync(join(copilot, name)));
  const pi = fixture('pi-home');
  for (const name of readdirSync(pi, { recursive: true }).filter((each) => each.endsWith('.jsonl')))
    files.set(`../.pi/${name}`, readFileSync(join(pi, name)));
  const hooks = readFileSync(fixture('hook-payloads.jsonl'), 'utf8').trim().split('\n');
  for (const [index, event] of hooks.flatMap((line) => eventsOfHook(JSON.parse(line))).entries()) {
    const path = `mishkan/logs/${event.session}.jsonl`;
    files.set(
      path,
      Buffer.concat([
        files.get(path) ?? Buffer.alloc(0),
        Buffer.from(formatLine(event, 1.798219e12 + index)),
      ]),
    );
  }
  return [...files];
}

const files = recordedFiles();
const step = fc.oneof(
  {
    weight: 30,
    arbitrary: fc.record({ file: fc.nat(files.length - 1), share: fc.integer({ min: 1, max: 70 }) }),
  },
  { weight: 1, arbitrary: fc.record({ kill: fc.constantFrom(...ACTORS) }) },
  { weight: 1, arbitrary: fc.record({ truncate: fc.nat(files.length - 1) }) },
  { weight: 2, arbitrary: fc.constant({ sync: true }) },
);
const schedules = fc.sample(fc.array(step, { minLength: 250, maxLength: 250 }), {
  seed: 20261225,
  numRuns: 3,
});

test.each(schedules.map((steps, index) => [index, steps]))(
  'schedule %i of chunks, truncations and kills ends in the state of a cold read',
  async (_index, steps) => {
    const scratch = new Scratch();
    try {
      // With a registry folder and no entry, sessions are ended whatever the clock says.
      mkdirSync(scratch.path('.claude/sessions'), { recursive: true });
      const { daemon, client } = await startDaemon(scratch);
      const written = files.map(() => 0);
      const write = (index, upTo) => {
        const [name, bytes] = files[index];
        const path = join(scratch.claude, name);
        mkdirSync(dirname(path), { recursive: true });
        if (upTo < written[index]) writeFileSync(path, bytes.subarray(0, upTo));
        else appendFileSync(path, bytes.subarray(written[index], upTo));
        written[index] = Math.min(upTo, bytes.length);
      };
      for (const { file, share, kill, truncate, sync } of steps) {
        if (share) write(file, written[file] + Math.ceil((files[file][1].length * share) / 100));
        if (truncate !== undefined) write(truncate, written[truncate] >> 1);
        await client.request(kill ? { op: 'restart', actor: kill } : { op: sync ? 'sync' : 'about' });
      }
      files.forEach(([, bytes], index) => write(index, bytes.length));

      const patched = await settled(client);
      const fresh = await (await openClient(scratch)).sync();
      expect(client.closed).toBe(false);
      expect(patched.sessions).toEqual(fresh.sessions);
      expect(Object.keys(patched.sessions).length).toBeGreaterThanOrEqual(12);
      const seqs = client.frames
        .slice(client.frames.findLastIndex((frame) => frame.type === 'snapshot'))
        .flatMap((frame) => frame.seq ?? []);
      expect(seqs).toEqual(seqs.map((_, index) => seqs[0] + index));
      const { actors } = (await client.request({ op: 'status' })).result;
      expect(actors.filter((actor) => actor.last_error)).toEqual([]);

      daemon.kill();
      await daemon;
      const cold = await settled((await startDaemon(scratch)).client);
      expect(patched).toEqual(cold);
    } finally {
      await scratch.remove();
    }
  },
);
