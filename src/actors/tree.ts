import { READER } from '../model/files.ts';
import type { ChildSpec, GroupSpec } from '../supervisor/spec.ts';
import { DEFAULT_RENDERER, type RendererName } from '../terminals/renderers/renderer.ts';

export const entryOf = (name: string): URL =>
  new URL(`../../dist/workers/${Object.values(READER).includes(name) ? 'reader' : name}.js`, import.meta.url);

/** An actor that runs the entry of its name in workers/, or `reader`. */
const actor = (name: string, options?: Partial<ChildSpec>): ChildSpec => ({
  name,
  entry: entryOf(name),
  restart: 'permanent',
  ...options,
});

/** For those that make garbage in proportion to what they read, and keep up better with more room for it. */
const ROOMY = { limits: { youngHeapMb: 24 } };
/** For those that are idle most of the time. */
const QUIET = { sharedThread: 'quiet' };
/** For those that look into the projects' folders: a dead network mount would stop them all even if each had a thread. */
const PROJECTS = { sharedThread: 'projects' };

const SOURCE_SPECS = [
  actor('sessions'),
  actor('transcripts', ROOMY),
  actor('workflows', QUIET),
  actor('bus', QUIET),
  actor('terminals', QUIET),
  actor('panes', QUIET),
  actor('worktrees', PROJECTS),
  actor('mcp', PROJECTS),
  actor('cognee', PROJECTS),
  actor('graphify', PROJECTS),
  actor('catalog', PROJECTS),
  actor('rewinds', PROJECTS),
];

export const SOURCES = SOURCE_SPECS.map(({ name }) => name);

/** A command that has no daemon runs this part of the tree by itself. */
export const SERVICES: GroupSpec = {
  name: 'services',
  strategy: 'one_for_one',
  children: [
    actor('detail', { restart: 'on_demand', ...QUIET }),
    // It reads a long session through, so it shares no thread. It stays while the user reads a page.
    actor('log', { restart: 'on_demand', limits: { youngHeapMb: 12, lingerMs: 60_000 } }),
    // A process gives all its memory back, and has a thread pool of its own. It stays for the user's next key.
    actor('history', {
      restart: 'on_demand',
      ownProcess: true,
      limits: { youngHeapMb: 24, lingerMs: 15_000, hungAfterPings: 10 },
    }),
    // It answers no ping during a query, and listing a large database from a cold disk takes seconds.
    actor('sqlite', {
      restart: 'on_demand',
      ownProcess: true,
      limits: { youngHeapMb: 6, hungAfterPings: 6 },
    }),
  ],
};

/** What joins `followers` for each mirrored terminal. libghostty-vt aborts its process if its thread is terminated. */
export const followerSpec = (renderer: RendererName): ChildSpec =>
  // With a smaller young heap, slices of the log survive into the old heap and pile up there.
  actor('follower', { ownProcess: renderer !== DEFAULT_RENDERER, limits: { youngHeapMb: 6 } });

export const HOST_PREFIX = 'host:';

/** What joins `hosts` for each other machine. */
export const hostSpec = (name: string): ChildSpec =>
  actor('host', { name: HOST_PREFIX + name, sharedThread: 'hosts' });

/** Sources hold cursors of the aggregator's epoch, so they restart with it. Services and followers do not. */
export function treeOf(wiringOf: (name: string) => Pick<ChildSpec, 'launch' | 'host'>): GroupSpec {
  const wired = (spec: ChildSpec): ChildSpec => ({ ...spec, ...wiringOf(spec.name) });
  return {
    name: 'mishkan-watchd',
    strategy: 'rest_for_one',
    children: [
      { name: 'followers', strategy: 'one_for_one', children: [] },
      SERVICES,
      wired(actor('aggregator', ROOMY)),
      { name: 'hosts', strategy: 'one_for_one', firstTogether: Infinity, children: [] },
      // The first screen needs only the first two.
      { name: 'sources', strategy: 'one_for_one', firstTogether: 2, children: SOURCE_SPECS.map(wired) },
    ],
  };
}
