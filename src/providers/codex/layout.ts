/** All that is ever read below Codex's root. Its credentials, shell snapshots, databases and sockets are not. */
export const layoutOf = (root: string) => ({
  root,
  sessions: `${root}/sessions`,
  archive: `${root}/archived_sessions`,
  index: `${root}/session_index.jsonl`,
  locks: `${root}/thread-writer-locks`,
  /** Has a file for each thread, from when a terminal first showed it. */
  shown: `${root}/tui-thread-reference-capabilities`,
  worktrees: `${root}/worktrees`,
});

/** Added to the name of a rollout when Codex compresses it. */
export const COMPRESSED = '.zst';

export type Layout = ReturnType<typeof layoutOf>;

/** The folder for the rollouts of threads that were made at this time. The client goes by its local date. */
export function dayFolder({ sessions }: Layout, ms: number): string {
  const date = new Date(ms);
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return [sessions, ...parts.map((part) => `${part}`.padStart(2, '0'))].join('/');
}
