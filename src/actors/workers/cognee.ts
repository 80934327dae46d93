import { type Count, COUNT_REQUESTS, parseCount, parseHealth } from '../../formats/cognee.ts';
import type { StoreProbe, StoreReading } from '../../model/readings.ts';
import { MISSED } from '../../supervisor/deadline.ts';
import { installDirs } from '../config.ts';
import { FileCache } from '../../tail/file-cache.ts';
import { ask } from '../polling/http.ts';
import { type Attempt, Polls } from '../polling/polls.ts';
import { NO_ANSWER, PROBE_DEADLINE_MS, watchServices } from '../polling/services.ts';
import { setupsOf } from '../providers.ts';
import { sourceActor } from '../source.ts';
import { namedStores, type Store } from '../cognee/stores.ts';

const PERIOD_MS = 30_000;

/** The host is fixed, so no file can send the password off this machine. */
async function countNodes(
  { port, user, password }: NonNullable<Store['database']>,
  signal: AbortSignal,
): Promise<Count> {
  const headers = {
    authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
    'content-type': 'application/json',
    accept: 'application/json',
  };
  for (const { path, body } of COUNT_REQUESTS) {
    const reply = await ask(`http://127.0.0.1:${port}${path}`, { method: 'POST', headers, body }, signal);
    if ('failure' in reply) return { nodes: null, fault: reply.failure };
    if (reply.status !== 404) return parseCount(reply);
  }
  return { nodes: null, fault: 'HTTP 404' };
}

async function probe({ name, url, healthUrl, database }: Store, attempt: Attempt): Promise<StoreProbe> {
  const [reply, count] = await Promise.all([
    attempt(`store ${name} at ${url}`, PROBE_DEADLINE_MS, (signal) =>
      ask(healthUrl, { method: 'GET' }, signal),
    ),
    database &&
      attempt(`the database of store ${name}`, PROBE_DEADLINE_MS, (signal) => countNodes(database, signal)),
  ]);
  const polled = { polledMs: Date.now(), nodes: count === MISSED ? null : (count?.nodes ?? null) };
  if (reply === MISSED) return { ...polled, status: 'stale', detail: NO_ANSWER };
  const health = 'failure' in reply ? { up: false, detail: reply.failure } : parseHealth(reply);
  if (!health.up) return { ...polled, status: 'down', detail: health.detail };
  if (count === MISSED) return { ...polled, status: 'stale', detail: `node count: ${NO_ANSWER}` };
  return { ...polled, status: 'up', detail: count?.fault ? `node count: ${count.fault}` : health.detail };
}

function byKey(stores: Store[]): Map<string, Store> {
  const keyed = new Map<string, Store>();
  for (const store of stores) {
    let key = `${store.name}@${new URL(store.healthUrl).host}`;
    // Namesakes behind one gateway differ only in a path, which may not be shown.
    while (keyed.has(key)) key += '+';
    keyed.set(key, store);
  }
  return keyed;
}

/** Asks each Cognee store for its health, and its database for the number of nodes. */
export default sourceActor(async (context) => {
  const { config, sender, actor } = context;
  const setups = await setupsOf(config);
  const files = new FileCache();
  const polls = new Polls<Store, StoreProbe>(actor, {
    concurrency: 8,
    poll: ({ target }, attempt) => probe(target, attempt),
    publish(items) {
      const stores: Record<string, StoreReading> = {};
      for (const [key, { target, result }] of items) {
        const { name, project, url, database } = target;
        stores[key] = { name, project, url, counted: database !== null, probe: result };
      }
      sender.publish('stores', stores);
    },
  });
  return watchServices(context, {
    periodMs: PERIOD_MS,
    files,
    polls,
    discover: (projects) =>
      files.pass(() => {
        const servers = setups.flatMap((setup) => setup.mcpServers(files, projects));
        // Broken MCP config is for the mcp source to report.
        const theirs = files.problems.length;
        const stores = namedStores(files, servers, installDirs(config.roots));
        sender.report(files.problems.slice(theirs));
        return byKey(stores);
      }),
  });
});
