import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { saidIn } from '../../src/providers/said.ts';
import { sessionFile } from '../../src/tail/folder-lister.ts';

// A made-up product with what the real ones have and Claude Code lacks:
//   days/DAY/ID.jsonl   a log that names its model once, at its start; ID.CHILD.jsonl is a child session's
//   db.json             {ID: [request…]}: one store for many sessions, rewritten in place
//   ps.json             {ID: {pid, …}}, standing in for the process table

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});
const noCounts = {
  cacheRead: 0,
  cacheWrite5m: 0,
  cacheWrite1h: 0,
  webSearches: 0,
  speed: null,
  usOnly: false,
};

function factsOf({ id, timestamp, prompt, reply, output, command, exit, onceAllowed }, model, offset) {
  const place = { offset, ms: Date.parse(timestamp) };
  if (prompt) return [{ kind: 'prompt', ...place }];
  const call = {
    id,
    ...place,
    tool: 'sh',
    toolKind: 'shell',
    target: command,
    onceAllowed,
    effect: null,
    terminals: null,
  };
  if (exit === 0) return [{ kind: 'result', id, ...place, outcome: 'ok', message: null, detail: null }];
  const identity = { id, copiedFrom: null, aside: false, advisors: null };
  return [
    { kind: 'record', ...place, cwd: '/work/toy', branch: null, isListed: true },
    { kind: 'request', ...place, ...identity, ...noCounts, model, input: 0, output },
    ...(reply ? [{ kind: 'turn', step: 'reply', ...place }] : []),
    ...(command ? [{ kind: 'call', ...call }] : []),
  ];
}

const texts = { promptText: ({ prompt }) => prompt, replyText: ({ reply }) => reply };
const rowsOf = ({ path, session }) => readJson(path.split('#')[0])[session] ?? [];

function finder({ root }, lister) {
  const [days, db] = [join(root, 'days'), join(root, 'db.json')];
  const locate = (place) => {
    const session = dirname(dirname(place)) === days && basename(place).split('.')[0];
    return session ? { session, place } : null;
  };
  function contentsAt(place) {
    const [path, row] = place.split('#');
    const [session, child] = row ? [row] : basename(path, '.jsonl').split('.');
    const kind = row ? 'whole_transcript' : 'transcript';
    const files = sessionFile(path, { provider: 'toy', kind, session, agent: child ?? null, run: null });
    return { files: files.map((file) => ({ ...file, path: place })), folders: [dirname(path)] };
  }
  const below = (folder) => lister.list(folder).map(({ name }) => join(folder, name));
  const processes = {
    provider: 'toy',
    async look() {
      const running = Object.entries(readJson(join(root, 'ps.json')));
      const client = { provider: 'toy', cwd: '/work/toy', role: 'job', startedMs: 1, typedMs: null };
      return {
        isComplete: true,
        clients: running.map(([named, { pid, commands = [] }]) => ({ ...client, named, pid, commands })),
        sessions: new Map(running.map(([id]) => [id, { cwd: client.cwd, openings: [] }])),
      };
    },
    placesOf: () => [],
  };
  return {
    folders: [root, days],
    holdsSessions: (folder) => dirname(folder) === days,
    locate,
    contentsAt,
    list: () =>
      [
        ...below(days).flatMap(below).map(locate),
        ...Object.keys(readJson(db)).map((session) => ({ session, place: `${db}#${session}` })),
      ].map((location) => ({ ...location, ...contentsAt(location.place) })),
    processes,
  };
}

export const toy = {
  id: 'toy',
  name: 'Toy',
  resumeArgs: (session) => ['toy', session],
  variable: 'TOY_HOME',
  screen: { waitingTitle: 'Action Required', rules: [] },
  locate: (home) => ({ root: join(home, '.toy') }),
  checks: ({ root }) => [{ name: 'toy_dir', path: root, needed: false, remedy: 'Run it once' }],
  finder: async (paths, lister) => finder(paths, lister),
  stores: {
    transcript: async () => ({
      ...texts,
      needsStart: true,
      parser() {
        let model = '?';
        return (record, offset) =>
          record.model ? ((model = record.model), []) : factsOf(record, model, offset);
      },
    }),
    whole_transcript: async () => ({
      read: (file) => ({
        kind: 'facts',
        facts: rowsOf(file).flatMap((row, at) => factsOf(row, 'toy-1', at)),
      }),
      async *said(file) {
        yield rowsOf(file).flatMap((row, at) => saidIn(texts, row, factsOf(row, 'toy-1', at)));
      },
    }),
  },
};
