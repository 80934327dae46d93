import { appendFileSync, readFileSync } from 'node:fs';
import { threadId } from 'node:worker_threads';

/** An actor that misbehaves on request. */
export default async (actor) => {
  const { name, diary } = actor.args;
  if (await actor.host.shouldFail(name)) throw new Error(`${name} cannot start`);
  appendFileSync(diary, `start ${name}\n`);
  actor.signal.addEventListener('abort', () => appendFileSync(diary, `stop ${name}\n`));
  return {
    threadId: () => threadId,
    pid: () => process.pid,
    echo: (value) => value,
    crash: () =>
      void setImmediate(() => {
        throw new Error('boom');
      }),
    spin() {
      for (;;);
    },
    /** Blocks in a system call, as on a dead mount, until someone opens the FIFO. */
    block: (fifo) => readFileSync(fifo),
    never: () => new Promise(() => {}),
    poll: async (answers) =>
      void (await actor.attempt('the service', 20, () =>
        answers ? Promise.resolve() : new Promise(() => {}),
      )),
  };
};
