import type { ModelTable } from '../prices/model.ts';
import type { Roots } from '../model/schema/harness.ts';
import { loadFile } from '../tail/load.ts';
import { stampOf } from '../tail/stamp.ts';
import { modelFileOf } from './config.ts';

const MAX_BYTES = 2 ** 20;

/** The user's own prices and context windows, and what is wrong with them. */
export async function readModels(roots: Roots): Promise<{ models: ModelTable; problems: string[] }> {
  const path = modelFileOf(roots);
  // Few users have the file, and the others are spared the loading of its schema.
  if (stampOf(path) === null) return { models: {}, problems: [] };
  const { parseModels } = await import('../formats/models.ts');
  const { value, problem } = loadFile(path, MAX_BYTES, parseModels);
  if (!value) return { models: {}, problems: problem ? [problem] : [] };
  return { models: value.models, problems: value.problems.map((cause) => `${path}: ${cause}`) };
}
