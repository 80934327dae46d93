// Passes every thread's queries on to the driver. It runs on the main thread, which alone is sure to reap a process.
import { BroadcastChannel } from 'node:worker_threads';
import pLimit from 'p-limit';
import { type Answer, type Job, post, type Request, REQUESTS } from '../sqlite/client.ts';
import type { Actor } from '../supervisor/actor.ts';
import { Supervisor } from '../supervisor/supervisor.ts';
import { SERVICES } from './tree.ts';
import type { SqliteApi } from './workers/sqlite.ts';

/** Longer than the supervisor takes to end a driver that hangs. */
const QUERY_MS = 30_000;

let requests: BroadcastChannel | undefined;
/** A tree's driver ends with that tree, as when a command has asked a daemon of its own. */
let hasOwnDriver = false;

async function run(driver: Actor, job: Job, isRepeat = false): Promise<Answer> {
  const { timeouts } = driver.health;
  try {
    return await driver.call<SqliteApi, Answer>(QUERY_MS, (api) => api.answer(job));
  } catch {
    // A crash need not be this query's doing. A hang is not worth waiting for twice.
    if (!isRepeat && driver.health.timeouts === timeouts) return run(driver, job, true);
    return { cause: `the SQLite driver ${driver.health.lastError ?? 'was stopped'}` };
  }
}

/** Without a daemon's tree, it supervises a driver of its own. No process starts before the first query. */
export function serveSqlite(tree?: Supervisor): void {
  if (!tree && hasOwnDriver) return;
  hasOwnDriver = !tree;
  const services = tree ?? new Supervisor(SERVICES);
  if (!tree) void services.start();
  const driver = services.actor('sqlite') as Actor;
  // The driver gets one query at a time, and only one of history stands in line, so a live row never waits long.
  const inTurn = pLimit(1);
  const history = pLimit(1);
  requests?.close();
  requests = new BroadcastChannel(REQUESTS).unref();
  requests.onmessage = async (message) => {
    const request = (message as { data: Request }).data;
    if ('isKept' in request) return driver.hold(request.provider, request.isKept);
    const answer = (): Promise<Answer> => inTurn(() => run(driver, request.job));
    post(request.replyTo, await (request.canWait ? history(answer) : answer()));
  };
}
