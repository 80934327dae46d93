import type { DetailIndex } from '../../state/session/detail-index.ts';
import type { ActorContext } from '../../supervisor/context.ts';
import { MISSED, within } from '../../supervisor/deadline.ts';
import { readDiff } from '../detail/diff.ts';
import { readLabel } from '../detail/label.ts';
import { readDetail } from '../detail/read.ts';

/** Reads the texts that are never in the state, for the one client that asks. */
export default function start({ signal }: ActorContext<unknown>) {
  return {
    detail: readDetail,
    label: readLabel,
    async diff(index: DetailIndex, deadlineMs: number) {
      const diff = await within(deadlineMs, (late) => readDiff(index, AbortSignal.any([signal, late])));
      if (diff === MISSED) throw new Error(`git did not answer within ${deadlineMs / 1000} s`);
      return diff;
    },
  };
}

export type DetailApi = ReturnType<typeof start>;
