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

export interface GitStatus {
  /** Null before the first commit. */
  head: string | null;
  branch: string | null;
  upstream: string | null;
  ahead: number | null;
  behind: number | null;
  /** Paths as they are on disk, which are not safe to show. */
  changed: string[];
  untracked: string[];
  /** The changed files that differ only in their unstaged content, each with its blob in the index. */
  edited: Map<string, string>;
}

/** How many fields stand before the path, for a changed, a renamed and an unmerged file. */
const STATUS_FIELDS = new Map([
  ['1', 8],
  ['2', 9],
  ['u', 10],
]);

/** Reads `git status --porcelain=v2 --branch -z`. */
export function parseStatus(output: string): GitStatus {
  const headers = new Map<string | undefined, string>();
  const changed: string[] = [];
  const untracked: string[] = [];
  const edited = new Map<string, string>();
  const entries = output.split('\0').values();
  for (const entry of entries) {
    const [kind = '', ...fields] = entry.split(' ');
    const before = STATUS_FIELDS.get(kind);
    if (kind === '#') headers.set(fields[0], fields.slice(1).join(' '));
    if (kind === '?') untracked.push(entry.slice(2));
    if (before) changed.push(fields.slice(before - 1).join(' '));
    const [change, , , stagedMode, mode, , blob] = fields;
    if (kind === '1' && change === '.M' && mode === stagedMode && blob)
      edited.set(fields.slice(7).join(' '), blob);
    // The name that it had follows as an entry of its own.
    if (kind === '2') entries.next();
  }
  const head = headers.get('branch.oid');
  const branch = headers.get('branch.head');
  const [ahead = null, behind = null] = headers.get('branch.ab')?.match(/\d+/g)?.map(Number) ?? [];
  return {
    head: head && head !== '(initial)' ? head : null,
    branch: branch === '(detached)' ? null : identifier(branch),
    upstream: identifier(headers.get('branch.upstream')),
    ahead,
    behind,
    changed,
    untracked,
    edited,
  };
}
