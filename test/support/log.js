import { LogPage } from '../../src/model/schema/log.ts';

/** One page, checked against its schema. */
export async function pageOf(client, query) {
  const { result, ...refusal } = await client.request({ op: 'log', counted: true, ...query });
  if (!result) throw new Error(JSON.stringify(refusal));
  return LogPage.parse(result);
}

/** A whole conversation, read from its start or, `backwards`, from its end. */
export async function wholeLog(client, query, { backwards = false } = {}) {
  const pages = [await pageOf(client, { ...query, ...(!backwards && { turn: 1 }) })];
  if (backwards)
    while (pages[0].earlier) pages.unshift(await pageOf(client, { ...query, before: pages[0].earlier }));
  else while (pages.at(-1).later) pages.push(await pageOf(client, { ...query, from: pages.at(-1).later }));
  const turns = new Map(pages.flatMap((page) => page.turns.map((turn) => [turn.number, turn])));
  const entries = pages.flatMap((page) => page.entries);
  const agents = [...entries, ...turns.values()].flatMap((each) => each.agents ?? []);
  return { entries, turns: [...turns.values()], agents };
}

const COUNTS = ['tokens_in', 'tokens_out', 'cache_read', 'cache_write_5m', 'cache_write_1h', 'requests'];

/** Usages added up, with the cost in whole billionths. */
export function sumOf(usages) {
  const sum = (of) => usages.reduce((total, usage) => total + of(usage), 0);
  const counts = COUNTS.map((key) => [key, sum((usage) => usage[key])]);
  return { ...Object.fromEntries(counts), nanoUsd: sum(({ cost_usd }) => Math.round(cost_usd * 1e9)) };
}
