import { setTimeout as pause } from 'node:timers/promises';

/** Resolves to the first truthy result of `check`. `describe` tells what was there instead. */
export async function until(check, describe = () => String(check), timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Gave up waiting: ${await describe()}`);
    await pause(15);
  }
}

/**
 * A process's start is trusted to a tenth of a second, and ps rounds it down by up to two. One that starts after this
 * is seen to follow what came before.
 */
export const pastStartRounding = () => pause(process.platform === 'linux' ? 150 : 2200);
