import type { Replica } from '../../protocol/replica.ts';
import { mayChangeOccasions } from '../../ui/notify/occasions.ts';
import type { Verdict, Waiter } from './waiter.ts';

/** A client has recorded what was typed into it within this time. */
const CONFIRM_MS = 1000;
/** What is so already counts however short the timeout is, so the first look may take this much longer. */
const FIRST_LOOK_MS = 5000;

const subjectOf = (verdict: Verdict | null): unknown =>
  verdict && ('occasion' in verdict ? verdict.occasion : 'none can come');

/** Whether the replica has come to hold all that is on disk now. */
async function sync({ connection }: Replica): Promise<boolean> {
  if (!connection) return false;
  return connection.request({ op: 'sync' }).then(
    () => true,
    () => false,
  );
}

/**
 * The first verdict that is sure, or that holds for a moment and through a fresh look at the disk. Null on the
 * timeout, which counts from the start of the process. Its timers keep no process alive.
 */
export function awaitVerdict(replica: Replica, waiter: Waiter, timeoutMs?: number): Promise<Verdict | null> {
  return new Promise((resolve) => {
    let verdict: Verdict | null = null;
    let confirmation: NodeJS.Timeout | undefined;
    let hasLooked = false;
    let isLate = false;
    let hasSaid = false;

    async function confirm(): Promise<void> {
      const own = confirmation;
      const isFresh = await sync(replica);
      if (own !== confirmation) return;
      if (isFresh) resolve(verdict);
      else own?.refresh();
    }

    function judge(): void {
      if (replica.state?.catching_up !== false) return;
      hasLooked = true;
      const before = verdict;
      verdict = waiter.judge(replica.state);
      if (verdict?.isSure || (isLate && !verdict)) return resolve(verdict);
      if (subjectOf(verdict) !== subjectOf(before)) {
        clearTimeout(confirmation);
        confirmation = verdict ? setTimeout(confirm, CONFIRM_MS).unref() : undefined;
      }
      if (verdict || hasSaid) return;
      hasSaid = true;
      console.error('%s', waiter.progress(replica.state));
    }

    function timeOut(): void {
      isLate = true;
      if (!verdict && (hasLooked || !replica.connection)) resolve(null);
      else setTimeout(resolve, FIRST_LOOK_MS, null).unref();
    }

    replica.on('change', (paths) => mayChangeOccasions(paths) && judge());
    if (timeoutMs !== undefined) setTimeout(timeOut, Math.max(0, timeoutMs - performance.now())).unref();
  });
}
