// Reads what one transcript says from any place on, whether it is a log, a document or a part of another's log.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileOrigin } from '../../model/files.ts';
import type { LogStore } from '../../providers/provider.ts';
import { type Said, saidInLine } from '../../providers/said.ts';
import { type OpenFile, withFile } from '../../tail/file.ts';
import { lastLineEnd, LINE_TOO_LONG, readLines, readSpans } from '../../tail/lines.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import type { LineTest } from '../../tail/marker.ts';
import { storeOf } from '../providers.ts';

const STEP_BYTES = 64 * 1024;
/** What a parser needs of a log's beginning, such as its header, starts within these bytes. */
const HEAD_BYTES = 1024;
/** Beyond that, it needs only the last few records, such as the earlier writings of a reply. So much is parsed again. */
const RUN_UP_BYTES = 64 * 1024;
const RUN_UP_LINES = 16;
const MAX_RUN_UP_BYTES = 16 * 2 ** 20;

export interface Transcript {
  /** An offset past all that it says. Null if it can be read only from its start. */
  end: number | null;
  /** What has been read of it may still change, as the rows of a database do. */
  isRewritten: boolean;
  /** In batches, from this offset or an earlier one. */
  read(from: number): AsyncIterable<Said[]>;
  /** For a log: whether a line that starts in this range passes the test. */
  hasLine?(from: number, to: number, test: LineTest): boolean;
}

function runUpOf(open: OpenFile, from: number): number {
  const earliest = Math.max(0, from - MAX_RUN_UP_BYTES);
  let start = from;
  for (let lines = 0; lines < RUN_UP_LINES && start > earliest; lines++)
    start = lastLineEnd(open, earliest, start - 1) ?? earliest;
  start = Math.min(start, from - RUN_UP_BYTES);
  return start > HEAD_BYTES ? start : 0;
}

async function* readLog(
  file: FileOrigin,
  store: LogStore,
  from: number,
  end: number,
): AsyncGenerator<Said[]> {
  const start = withFile(file.path, (open) => runUpOf(open, Math.min(from, end)));
  const parse = store.parser(file, false, { skipsAhead: start > 0 });
  const readStep = (at: number, bytes: number): Said[] => {
    const said: Said[][] = [];
    withFile(file.path, (open) =>
      readLines(open, { from: at, to: Math.min(end, at + bytes), end }, (line, offset) => {
        const tooLong: Said = { fact: { kind: 'skipped', offset, cause: LINE_TOO_LONG } };
        said.push(line ? saidInLine(store, parse, line.toString(), offset) : [tooLong]);
      }),
    );
    return said.flat();
  };
  if (start > 0 && store.needsStart) readStep(0, HEAD_BYTES);
  for (let at = start; at < end; at += STEP_BYTES) yield readStep(at, STEP_BYTES);
}

/** Lets the thread answer others between two batches. */
async function* paced<T>(batches: AsyncIterable<T> | T[]): AsyncGenerator<T> {
  for await (const batch of batches) {
    yield batch;
    await nextTurn();
  }
}

/** A log is read up to `knownEnd`, if that is given. */
export async function openTranscript(file: FileOrigin, knownEnd?: number): Promise<Transcript> {
  const store = await storeOf(file);
  if ('read' in store) {
    const end = (await store.endOf?.(file)) ?? null;
    return { end, isRewritten: true, read: (from) => paced(store.said?.(file, from) ?? []) };
  }
  const end = knownEnd ?? withFile(file.path, (open) => endOfLines(open, 0, 0));
  return {
    end,
    isRewritten: false,
    read: (from) => paced(readLog(file, store, from, end)),
    hasLine(from, to, test) {
      let passes = false;
      withFile(file.path, (open) =>
        readSpans(open, { from, to: Math.min(to, end), end }, (bytes, start, stop) => {
          passes ||= bytes !== null && test(bytes, start, stop);
        }),
      );
      return passes;
    },
  };
}

/** The conversation of a subagent whose records lie in another's log, between two offsets, and descend from `root`. */
export const sidechainOf = (log: Transcript, root: string, first: number, last: number): Transcript => ({
  end: null,
  isRewritten: false,
  async *read() {
    const members = new Set([root]);
    for await (const batch of log.read(first)) {
      yield batch.flatMap(({ fact, inner = [] }) => {
        if (fact.kind !== 'sidechain' || !(members.has(fact.id) || members.has(fact.parentId ?? '')))
          return [];
        members.add(fact.id);
        return inner;
      });
      if ((batch.at(-1)?.fact.offset ?? 0) > last) return;
    }
  },
});
