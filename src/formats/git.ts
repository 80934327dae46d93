import { BadRecord } from './json.ts';
import { identifier, pathText } from './text.ts';

export interface ListedWorktree {
  path: string;
  branch: string | null;
  head: string | null;
  prunable: boolean;
}

/** Reads `git worktree list --porcelain`, with or without `-z`. The main worktree comes first. */
export function parseWorktreeList(output: string): ListedWorktree[] {
  const worktrees: ListedWorktree[] = [];
  let current: ListedWorktree | null = null;
  for (const line of output.split(output.includes('\0') ? '\0' : /\r?\n/)) {
    const [label] = line.split(' ', 1);
    const value = line.slice(`${label} `.length);
    if (label === 'worktree') {
      const path = pathText(value);
      current = path ? { path, branch: null, head: null, prunable: false } : null;
      if (current) worktrees.push(current);
    }
    if (!current) continue;
    // A branch with no commit yet has a hash of zeros.
    if (label === 'HEAD' && /^(?!0+$)[\da-f]{7,64}$/.test(value)) current.head = value;
    if (label === 'branch') current.branch = identifier(value.replace(/^refs\/heads\//, ''));
    if (label === 'prunable') current.prunable = true;
  }
  if (worktrees.length === 0) throw new BadRecord('git listed no worktree');
  return worktrees;
}

/** The path in a linked worktree's `.git` file, or in the `commondir` file that this leads to. */
export const parseGitLink = (text: string): string => text.replace(/^gitdir:/, '').trim();
