import * as z from 'zod';

const text = z.string().nullable();

export const FileDiff = z.object({
  path: z.string().describe("From the worktree's root"),
  change: z.enum(['added', 'modified', 'deleted', 'renamed']),
  renamed_from: text,
  lines_added: z.int().nullable(),
  lines_removed: z.int().nullable(),
  diff: text.describe('Its hunks, as in a unified diff'),
  omitted: z
    .enum(['binary', 'huge', 'secret', 'link', 'repository', 'unreadable', 'limit'])
    .nullable()
    .describe('Why there is no diff; limit if the files before it took all the room'),
});
export type FileDiff = z.infer<typeof FileDiff>;

export const FileDiffs = z.object({ files: z.array(FileDiff), files_omitted: z.int() });
export type FileDiffs = z.infer<typeof FileDiffs>;

/** The answer to a `diff` request. It is read when it is asked for, and is no part of the state. */
export const SessionDiff = z.object({
  session: z.string(),
  worktree: z.string(),
  branch: text,
  ended: z.boolean().describe('The session has ended, so what is uncommitted now need not be its work'),
  uncommitted: FileDiffs.describe('Against HEAD, staged or not, with untracked files'),
  commits: z
    .array(FileDiffs.extend({ hash: z.string(), subject: text, ts: z.iso.datetime() }))
    .describe('Those that the session made and that a branch still has, newest first'),
  commits_omitted: z.int(),
});
export type SessionDiff = z.infer<typeof SessionDiff>;
