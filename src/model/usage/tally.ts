import { entryOf } from '../collections.ts';
import type { Charge, RequestFact } from '../facts.ts';
import type { PriceList } from '../../prices/price-list.ts';
import type { Usage } from '../schema/usage.ts';

const noSums = () => ({
  input: 0,
  output: 0,
  read: 0,
  write5m: 0,
  write1h: 0,
  nanoUsd: 0,
  priced: 0,
  unpriced: 0,
});
type Sums = ReturnType<typeof noSums>;
const SUMS = Object.keys(noSums()) as (keyof Sums)[];

function usageOf(models: [string, Sums][]): Usage {
  const sum = (key: keyof Sums): number => models.reduce((total, [, sums]) => total + sums[key], 0);
  const unpriced = models.filter(([, sums]) => sums.unpriced > 0).map(([model]) => model);
  return {
    tokens_in: sum('input'),
    tokens_out: sum('output'),
    cache_read: sum('read'),
    cache_write_5m: sum('write5m'),
    cache_write_1h: sum('write1h'),
    requests: sum('priced') + sum('unpriced'),
    cost_usd: unpriced.length > 0 && sum('priced') === 0 ? null : sum('nanoUsd') / 1e9,
    unpriced_models: unpriced.sort(),
  };
}

/** Token and cost sums by model. They are all integers, so taking a request back leaves no trace. */
export class Tally {
  private readonly models = new Map<string, Sums>();

  /** Adds a request, or takes it back. Returns what it costs, in billionths of a dollar. */
  add(request: RequestFact, prices: PriceList, sign: 1 | -1 = 1): number {
    let nanoUsd = this.addCharge(request, request.ms, prices, sign);
    for (const advisor of request.advisors ?? [])
      nanoUsd += this.addCharge(advisor, request.ms, prices, sign);
    return nanoUsd;
  }

  private addCharge(charge: Charge, ms: number, prices: PriceList, sign: 1 | -1): number {
    const sums = entryOf(this.models, charge.model, noSums);
    const nanoUsd = prices.nanoUsd(charge, ms);
    sums.input += sign * charge.input;
    sums.output += sign * charge.output;
    sums.read += sign * charge.cacheRead;
    sums.write5m += sign * charge.cacheWrite5m;
    sums.write1h += sign * charge.cacheWrite1h;
    sums.nanoUsd += sign * (nanoUsd ?? 0);
    sums[nanoUsd === null ? 'unpriced' : 'priced'] += sign;
    if (sums.priced + sums.unpriced === 0) this.models.delete(charge.model);
    return nanoUsd ?? 0;
  }

  include(other: Tally): this {
    for (const [model, theirs] of other.models) {
      const ours = entryOf(this.models, model, noSums);
      for (const key of SUMS) ours[key] += theirs[key];
    }
    return this;
  }

  usage(): Usage {
    return usageOf([...this.models]);
  }

  byModel(): Record<string, Usage> {
    return Object.fromEntries([...this.models].map((entry) => [entry[0], usageOf([entry])]));
  }
}
