import { readModels } from '../../actors/model-file.ts';
import { PriceList } from '../../state/prices.ts';
import type { Roots } from '../../state/schema/harness.ts';

export async function readPrices(roots: Roots): Promise<{ prices: PriceList; problems: string[] }> {
  const { models, problems } = await readModels(roots);
  return { prices: new PriceList(models), problems };
}
