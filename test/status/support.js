import { PriceList } from '../../src/prices/price-list.ts';
import { Indexes } from '../../src/state/session/indexes.ts';
import { SessionFacts } from '../../src/state/session/session-facts.ts';
import { decide } from '../../src/status/decide.ts';

// Facts and evidence for `decide`. Times are in seconds since the session's process started.

const fact = (kind, seconds, fields) => ({ kind, ms: seconds * 1000, ...fields });
const noTokens = { input: 0, output: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, webSearches: 0 };

export const prompt = (seconds) => fact('prompt', seconds);
export const turn = (seconds, step) => fact('turn', seconds, { step });
export const reply = (seconds) => fact('request', seconds, { id: `${seconds}`, model: '?', ...noTokens });
export const call = (seconds, id, target, more) =>
  fact('call', seconds, {
    id,
    target,
    tool: 'sh',
    toolKind: 'shell',
    effect: null,
    terminals: null,
    ...more,
  });
export const started = (seconds, id) => fact('call_start', seconds, { id });
export const asks = (seconds, id, target, asks = true) =>
  fact('call_step', seconds, { id, tool: 'sh', target, asks });
export const result = (seconds, id) => fact('result', seconds, { id, outcome: 'ok', detail: null });
export const closed = () => ({ kind: 'closed' });
export const ask = (seconds, target) =>
  fact('bus', seconds, {
    id: `ask${seconds}`,
    type: 'permission',
    tool: 'sh',
    agentId: null,
    outcome: 'started',
    payload: { decision: 'ask', input_excerpt: target },
  });

export const alive = { process: { state: 'alive', pid: 7, startedMs: 0 } };
export const stated = (status, waitKind = null) => ({ status, waitKind, sinceMs: 2000, waitingFor: null });

/** The verdict at second 100. */
export function decided(records, evidence) {
  const facts = new SessionFacts({ id: 's', files: [] }, new Indexes(new PriceList()), () => {});
  const file = { provider: 'any', kind: 'transcript', session: 's', agent: null, path: 's', bornMs: 0 };
  facts.writtenMs = 100_000;
  for (const [at, record] of records.entries()) {
    const offset = 10 * at + 10;
    if (record.ms !== undefined && record.kind !== 'bus')
      facts.add(file, fact('record', record.ms / 1000, { offset, isListed: true }));
    facts.add(file, { ...record, offset });
  }
  return decide(facts, { cwd: null, isComplete: false, ...evidence }, 100_000);
}
