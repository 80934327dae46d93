import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startDaemon } from './programs.js';
import { Scratch } from './scratch.js';

/** A scratch home for the running test. It goes when the test ends, with all that was started in it. */
export function scratchHome(env = {}) {
  const scratch = new Scratch();
  Object.assign(scratch.env, env);
  onTestFinished(() => scratch.remove());
  return scratch;
}

/** One daemon for a whole file of tests, each of which writes sessions of its own into `scratch`. */
export function sharedDaemon(prepare = () => {}) {
  const shared = { scratch: new Scratch() };
  beforeAll(async () => {
    await prepare(shared.scratch);
    Object.assign(shared, await startDaemon(shared.scratch));
  });
  afterAll(() => shared.scratch.remove());
  /** A session as the daemon has it, once all that is on disk has been read. */
  shared.read = async ({ id }) => (await shared.client.sync()).sessions[id];
  return shared;
}
