import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

// People keep one folder for each account, and may list them all in the product's variable.

/** The folders that a variable names: itself if it exists, else those of its comma-separated list that do. */
export function rootsIn(variable: string): string[] {
  if (!variable.includes(',') || existsSync(variable)) return [resolve(variable)];
  const listed = variable.split(',').flatMap((part) => (part.trim() ? resolve(part.trim()) : []));
  const present = [...new Set(listed)].filter((root) => existsSync(root));
  return present.length > 0 ? present : [resolve(variable)];
}
