import { dirname, join } from 'node:path';
import { amount, type Json, object, parseObject, time } from '../../formats/json.ts';
import { type Fact, makeRequest } from '../../model/facts.ts';
import type { SessionFile } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { readLines } from '../../tail/lines.ts';
import { orElse } from '../../tail/load.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import type { DocumentStore } from '../provider.ts';
import { DATABASE, EVENTS, NO_ROWS } from './layout.ts';
import { ask } from './queries.ts';
import { hasRunningSums, Requests } from './requests.ts';

/** A session that was written to this lately is read ahead of history. */
const LIVE_MS = 60_000;
const INHERITED = "without the database, a fork's own usage cannot be told from what it has copied";

/**
 * Without the database, the runs that logged no requests are known only by the growth of their shutdowns' sums. The
 * replies of one that is open or was killed have no counts of their prompts, and so no price.
 */
function growthBetweenShutdowns({ path, session }: SessionFile): Fact[] {
  const requests = new Requests(session);
  const facts: Fact[] = [];
  let startMs = -Infinity;
  let earlier: Json = {};
  let isLogged = false;
  let hasCopies = false;
  let replies: Fact[] = [];
  const closeWithoutSums = (): void => {
    if (!isLogged) for (const reply of replies) facts.push(reply);
    replies = [];
  };
  const take = ({ type, data, timestamp }: Json, offset: number): void => {
    const ms = time(timestamp) ?? startMs;
    if (type === 'session.start') startMs = ms;
    if (type === 'session.usage_record') isLogged = true;
    if (type === 'assistant.message' && ms < startMs) hasCopies = true;
    // A message that the client makes up has no model.
    else if (type === 'assistant.message' && object(data).model) {
      const counts = { input: 0, output: amount(object(data).outputTokens) ?? 0, cacheRead: 0 };
      replies.push(
        makeRequest({ id: `${session}:unsummed:${offset}`, offset, ms, aside: true, model: '?', ...counts }),
      );
    }
    if (type === 'session.resume') closeWithoutSums();
    if (type !== 'session.shutdown') return;
    replies = [];
    if (hasRunningSums(object(data)) && !isLogged && ms >= Math.max(0, startMs)) {
      if (hasCopies) facts.push({ kind: 'skipped', offset, cause: INHERITED });
      else facts.push(...requests.ofShutdown(object(data), earlier, { offset, ms }));
    }
    earlier = object(data);
    isLogged = hasCopies = false;
  };
  // The log's own reader names what is wrong with it.
  orElse(undefined, () =>
    withFile(join(dirname(path), EVENTS), (file) => {
      const end = endOfLines(file, 0, 0);
      readLines(file, { from: 0, to: end, end }, (line, offset) => {
        if (line?.includes('"session.') || line?.includes('"assistant.message"'))
          orElse(undefined, () => take(parseObject(line.toString()), offset));
      });
    }),
  );
  closeWithoutSums();
  return facts;
}

/** A conversation's requests apart from its log, which lacks those that were rewound, and before 1.0.102 all. */
export const sideRequests: DocumentStore = {
  async read(file) {
    const { path, session, agent, stamp, modifiedMs } = file;
    if (stamp.startsWith(NO_ROWS)) return { kind: 'facts', facts: growthBetweenShutdowns(file) };
    const database = join(dirname(path), '../..', DATABASE);
    const canWait = Date.now() - modifiedMs > LIVE_MS;
    return { kind: 'facts', facts: await ask('requests', database, { session, agent }, canWait) };
  },
};
