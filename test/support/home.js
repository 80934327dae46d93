import { onTestFinished } from 'vitest';
import { Scratch } from './scratch.js';

/** A scratch home for the running test. It goes when the test ends, with all that was started in it. */
export function scratchHome(env = {}) {
  const scratch = new Scratch();
  Object.assign(scratch.env, env);
  onTestFinished(() => scratch.remove());
  return scratch;
}
