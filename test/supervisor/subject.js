import { appendFileSync } from 'node:fs';
import { runActor } from '../../src/supervisor/worker.ts';

/** An actor that misbehaves on request. */
runActor(async (actor) => {
  const { name, diary } = actor.args;
  if (await actor.host.shouldFail(name)) throw new Error(`${name} cannot start`);
  appendFileSync(diary, `start ${name}\n`);
  actor.signal.addEventListener('abort', () => appendFileSync(diary, `stop ${name}\n`));
  return {
    echo: (value) => value,
    crash: () =>
      void setImmediate(() => {
        throw new Error('boom');
      }),
    spin() {
      for (;;);
    },
    never: () => new Promise(() => {}),
    poll: async (answers) =>
      void (await actor.attempt('the service', 20, () =>
        answers ? Promise.resolve() : new Promise(() => {}),
      )),
  };
});
