import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { GraphCounter } from '../../formats/graphify.ts';
import { time } from '../../formats/json.ts';
import type { Graph } from '../../model/schema/polled.ts';
import { FileError, withFile } from '../../tail/file.ts';
import { faultOf } from '../../tail/load.ts';
import { stampOf, stampOfStats } from '../../tail/stamp.ts';
import { MIB, problemWith } from '../../tail/file-cache.ts';
import { Polls } from '../polling/polls.ts';
import { sourceActor } from '../source.ts';

const PERIOD_MS = 5000;
/** Graphify's own limit. */
const MAX_GRAPH_BYTES = 512 * MIB;
const CHUNK_BYTES = 64 * 1024;

interface Target {
  path: string;
  stamp: string;
}

interface Result {
  /** Null if the file changed while it was read. */
  graph: Omit<Graph, 'stale'> | 'failed' | null;
  problem: string | null;
}

/** Yields after each chunk, so that the worker answers its supervisor however large the file is. */
async function measure({ path, stamp }: Target): Promise<Result['graph']> {
  const { size, mtimeMs } = withFile(path, ({ stats }) => stats);
  if (size > MAX_GRAPH_BYTES) throw new FileError(`larger than the limit of ${MAX_GRAPH_BYTES / MIB} MiB`);
  const counter = new GraphCounter();
  const decoder = new TextDecoder();
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; position < size;) {
    const chunk = withFile(path, (file) =>
      stampOfStats(file.stats) === stamp ? file.read(position, CHUNK_BYTES, buffer) : null,
    );
    if (!chunk?.length) return null;
    position += chunk.length;
    counter.push(decoder.decode(chunk, { stream: true }));
    await nextTurn();
  }
  return { ...counter.end(), scanned_at: new Date(time(mtimeMs) ?? 0).toISOString() };
}

/** Measures each project's Graphify graph, and again whenever its file changes. */
export default sourceActor(({ config, sender, actor, pollEvery }) => {
  const polls = new Polls<Target, Result>(actor, {
    concurrency: 2,
    poll: ({ target }) =>
      measure(target).then(
        (graph) => ({ graph, problem: null }),
        (error: unknown) => ({ graph: 'failed', problem: problemWith(target.path, faultOf(error)) }),
      ),
    publish(items) {
      sender.publish(
        'graphs',
        Object.fromEntries([...items].map(([project, { result }]) => [project, result?.graph ?? null])),
      );
      sender.report([...items.values()].flatMap(({ result }) => result?.problem ?? []));
    },
  });

  let projects: string[] = [];
  function look(): Promise<void> {
    const targets = new Map<string, Target>();
    for (const project of projects) {
      const path = resolve(project, config.graphifyOut, 'graph.json');
      const stamp = stampOf(path);
      if (stamp !== null) targets.set(project, { path, stamp });
    }
    return polls.set(targets);
  }
  pollEvery(PERIOD_MS, () => void look());
  return (assignment) => {
    projects = assignment.projects;
    return look();
  };
});
