// A client may record nothing of a rewind until the next prompt. Till then only the files that it has put back tell.
import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readings, RewindWatch } from '../../model/readings.ts';
import { withFile } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';
import { ReadingsSender } from '../polling/readings-sender.ts';
import type { OnAssignment, SourceContext } from '../source.ts';

const MAX_COMPARED_BYTES = 4 * 2 ** 20;

function bytesOf(path: string): Buffer | null {
  const read = (): Buffer | null =>
    withFile(path, ({ stats, read }) => (stats.size > MAX_COMPARED_BYTES ? null : read(0, stats.size)), {
      followLink: false,
    });
  return orElse(null, read);
}

/** The time of the checkpoint that a file was put back to within the watch's period, if it was. */
function restoredTo({ path, copies }: RewindWatch['files'][number], watch: RewindWatch): number | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const { mtimeMs } = stats ?? lstatSync(dirname(path));
  if (mtimeMs <= watch.fromMs || mtimeMs > watch.untilMs) return undefined;
  const bytes = stats && bytesOf(path);
  return copies.find(({ copy }) => (copy === null ? !stats : bytes && bytesOf(copy)?.equals(bytes)))?.ms;
}

export function rewindsSource({ aggregator }: SourceContext): OnAssignment {
  const sender = new ReadingsSender(aggregator);
  return ({ rewindWatches }) => {
    const restored: Readings['restored'] = rewindWatches.flatMap((watch) =>
      watch.files.flatMap((file) => {
        const fromMs = orElse(undefined, () => restoredTo(file, watch));
        const { session, turnEndMs: toMs } = watch;
        return fromMs === undefined ? [] : { session, path: file.path, fromMs, toMs };
      }),
    );
    sender.publish('restored', restored);
  };
}
