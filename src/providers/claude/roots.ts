import { join } from 'node:path';
import type { ClaudePaths } from './layout.ts';

export const eachRoot = (paths: ClaudePaths): ClaudePaths[] => [
  paths,
  ...(JSON.parse(paths.otherRoots) as string[]).map((root) => ({
    ...paths,
    root,
    projects: join(root, 'projects'),
    userConfig: join(root, '.claude.json'),
    otherRoots: '[]',
  })),
];
