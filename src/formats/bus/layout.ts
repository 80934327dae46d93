import type { FileRole } from '../../model/files.ts';

/** What a file in the logs folder is. A rotated log keeps its name, with a number or a date after it. */
export function busRoleOf(name: string): FileRole | null {
  const session = /^([\w-][\w.-]{0,199})\.jsonl(?:[.-][\d-]+)?$/.exec(name)?.[1];
  if (!session || session in Object.prototype) return null;
  return { provider: null, kind: 'bus', session, agent: null, run: null };
}
