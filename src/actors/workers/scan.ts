// The tasks behind `usage`, `sessions` and History.
import type { Searched, SearchTask } from '../../history/search/parts.ts';

export { readParts } from '../../history/part.ts';

export const searchParts = async (task: SearchTask): Promise<Searched[]> =>
  (await import('../../history/search/parts.ts')).searchParts(task);
