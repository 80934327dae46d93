import { READER } from '../state/files.ts';
import type { ChildSpec } from '../supervisor/spec.ts';

// Which actor runs in which thread.

/** These two make garbage in proportion to what they read, and keep up better with more room for it. */
const LIMITS: Record<string, ChildSpec['limits']> = {
  aggregator: { youngHeapMb: 24 },
  transcripts: { youngHeapMb: 24 },
};

/**
 * Sources that are idle most of the time. Those of `projects` look into the projects' folders, so a dead network
 * mount would stop them all even if each had a thread.
 */
const SHARED_THREADS: Record<string, string[]> = {
  quiet: ['workflows', 'bus', 'terminals', 'panes'],
  projects: ['worktrees', 'mcp', 'cognee', 'graphify', 'catalog'],
};

export const entryOf = (name: string): URL =>
  new URL(`../../dist/workers/${Object.values(READER).includes(name) ? 'reader' : name}.js`, import.meta.url);

export const threadSpecOf = (name: string): Omit<ChildSpec, 'restart'> => ({
  name,
  entry: entryOf(name),
  limits: LIMITS[name],
  sharedThread: Object.keys(SHARED_THREADS).find((thread) => SHARED_THREADS[thread]?.includes(name)),
});
