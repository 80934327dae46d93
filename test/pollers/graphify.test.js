import { mkdirSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchHome } from '../support/home.js';
import { snapshot, startDaemon } from '../support/programs.js';
import { makeFifo } from '../support/scratch.js';
import { until } from '../support/until.js';
import { hurriedHome, problems, restart, sessionIn, told } from './support.js';

const graph = (size) => ({
  directed: false,
  graph: { hyperedges: [{ nodes: [1, 2] }] },
  nodes: Array.from({ length: size }, (_, id) => ({ id, label: `日本語 "${id}" ]}`, community: id % 3 })),
  links: Array.from({ length: size - 1 }, (_, id) => ({ source: id, target: id + 1 })),
  hyperedges: [{ nodes: [1, 2, 3] }],
});

test('shows a graph that was built earlier, and tells once of each new one', async () => {
  const scratch = hurriedHome();
  const [shop, blog] = ['shop', 'blog'].map((folder) => sessionIn(scratch, folder).cwd);
  const file = 'shop/graphify-out/graph.json';
  const built = new Date('2026-01-02T03:04:05Z');
  utimesSync(scratch.write(file, graph(20_000)), built, built);
  const { client } = await startDaemon(scratch);
  expect(client.state.graphify).toEqual({
    [shop]: { nodes: 20_000, edges: 19_999, communities: 3, scanned_at: built.toISOString(), stale: false },
  });

  scratch.write(file, JSON.stringify(graph(5)).slice(0, -40));
  await expect
    .poll(() => problems(client, 'graphify'))
    .toEqual([`${scratch.path(file)}: not valid JSON: it ends too early`]);
  expect(client.state.graphify[shop]).toMatchObject({ nodes: 20_000, stale: true });
  renameSync(scratch.write('next', graph(5)), scratch.path(file));
  await until(() => client.state.graphify[shop].nodes === 5);
  mkdirSync(`${blog}/graphify-out`);
  renameSync(scratch.write('next', { nodes: [{ id: 1 }], edges: [] }), `${blog}/graphify-out/graph.json`);
  await until(() => client.state.graphify[blog]);

  await restart(client, 'graphify');
  expect(problems(client, 'graphify')).toEqual([]);
  expect(told(client, 'graphify_scan')).toMatchObject([
    { op: 'stats', project: shop, nodes: 5, edges: 4, communities: 3, stats_only: true },
    { project: blog, nodes: 1, edges: 0, communities: null },
  ]);
  rmSync(scratch.path(file));
  await until(() => !client.state.graphify[shop]);
});

test('a file that is no graph is named, and costs only its own project', async () => {
  const scratch = scratchHome({ GRAPHIFY_OUT: 'renamed' });
  const place = (folder, content) => (
    sessionIn(scratch, folder),
    scratch.write(`${folder}/renamed/graph.json`, content)
  );
  place('good', `\ufeff${JSON.stringify(graph(4), null, 2).replaceAll('\n', '\r\n\r\n')}`);
  const [fifo, huge, other] = [place('fifo', ''), place('huge', ''), place('other', { files: [] })];
  const wide = place('wide', Buffer.from(`\ufeff${JSON.stringify(graph(4))}`, 'utf16le'));
  rmSync(fifo);
  makeFifo(fifo);
  truncateSync(huge, 512 * 2 ** 20 + 1);
  const { graphify, sources } = await snapshot(scratch);
  expect(graphify).toEqual({ [scratch.path('good')]: expect.objectContaining({ nodes: 4, edges: 3 }) });
  expect(sources.graphify.problems.toSorted()).toEqual([
    `${fifo}: not a regular file`,
    `${huge}: larger than the limit of 512 MiB`,
    `${other}: not a graph of nodes and links`,
    `${wide}: not UTF-8 text (save it as UTF-8)`,
  ]);
});
