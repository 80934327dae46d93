import { join } from 'node:path';
import { BadRecord } from '../formats/json.ts';
import { parseModels } from '../formats/models.ts';
import type { ModelTable } from '../state/prices.ts';
import type { Roots } from '../state/schema/harness.ts';
import { causeOf, readText } from '../tail/file.ts';
import { mishkanDir } from './config.ts';

const MAX_BYTES = 2 ** 20;

export const modelFileOf = (roots: Roots): string => join(mishkanDir(roots), 'models.json');

/** The user's own prices and context windows, and what is wrong with them. */
export function readModels(roots: Roots): { models: ModelTable; problems: string[] } {
  const path = modelFileOf(roots);
  try {
    const { models, problems } = parseModels(readText(path, MAX_BYTES) ?? '');
    return { models, problems: problems.map((problem) => `${path}: ${problem}`) };
  } catch (error) {
    return {
      models: {},
      problems: [`${path}: ${error instanceof BadRecord ? error.message : causeOf(error)}`],
    };
  }
}
