import { setImmediate as nextTurn } from 'node:timers/promises';
import { storeOf } from '../actors/providers.ts';
import { FactCollector } from '../formats/logs.ts';
import { isTranscript, type SessionFile } from '../model/files.ts';
import type { Ending } from '../model/schema/history.ts';
import { PriceList } from '../prices/price-list.ts';
import type { LogStore } from '../providers/provider.ts';
import { endingOf } from '../state/session/ending.ts';
import { Indexes } from '../state/session/indexes.ts';
import { SessionFacts } from '../state/session/session-facts.ts';
import { withFile } from '../tail/file.ts';
import { readLines } from '../tail/lines.ts';
import { endOfLines } from '../tail/log-tail.ts';

/** Other requests are answered between two steps. */
const STEP_BYTES = 2 ** 20;

async function addLog(facts: SessionFacts, file: SessionFile, store: LogStore, signal: AbortSignal) {
  const parse = store.parser(file);
  const end = withFile(file.path, (open) => endOfLines(open, 0, 0));
  for (let from = 0; from < end; from += STEP_BYTES) {
    const collector = new FactCollector(parse);
    withFile(file.path, (open) =>
      readLines(open, { from, to: Math.min(end, from + STEP_BYTES), end }, (line, offset) => {
        if (line) collector.line(line.toString(), offset);
      }),
    );
    for (const fact of collector.facts) facts.add(file, fact);
    await nextTurn(undefined, { signal });
  }
}

/** Reads one session's transcripts whole, through the daemon's own reducer. Throws if one of them cannot be read. */
export async function readEnding(id: string, files: SessionFile[], signal: AbortSignal): Promise<Ending> {
  const provider = files[0]?.provider ?? null;
  const found = { id, provider, files, sighting: null, listsProcesses: true, hot: false, isOld: true };
  const facts = new SessionFacts(found, new Indexes(new PriceList({})), () => {});
  for (const file of files.filter(isTranscript)) {
    const store = await storeOf(file);
    if ('parser' in store) await addLog(facts, file, store, signal);
    else {
      const document = await store.read(file);
      if (document?.kind === 'broken') throw new Error(document.cause);
      if (document) facts.setDocument(file, document);
    }
  }
  facts.sortSidechains();
  return endingOf(facts);
}
