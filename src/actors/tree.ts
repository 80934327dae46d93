import type { ChildSpec, GroupSpec } from '../supervisor/spec.ts';
import { threadSpecOf } from './threads.ts';

/** What the first screen needs, besides the aggregator. */
const FIRST_SOURCES = ['sessions', 'transcripts'];

/** One actor each, from the entry of the same name in workers/, or from `reader`. */
export const SOURCES = [
  ...FIRST_SOURCES,
  'workflows',
  'bus',
  'terminals',
  'panes',
  'worktrees',
  'mcp',
  'cognee',
  'graphify',
  'catalog',
];

type Wiring = Pick<ChildSpec, 'launch' | 'host'>;

/** Sources hold cursors of the aggregator's epoch, so they restart with it. Followers need neither. */
export function treeOf(wiringOf: (name: string) => Wiring): GroupSpec {
  const child = (name: string): ChildSpec => ({
    ...threadSpecOf(name),
    restart: 'permanent',
    ...wiringOf(name),
  });
  return {
    name: 'mishkan-watchd',
    strategy: 'rest_for_one',
    children: [
      { name: 'followers', strategy: 'one_for_one', children: [] },
      child('aggregator'),
      {
        name: 'sources',
        strategy: 'one_for_one',
        firstTogether: FIRST_SOURCES.length,
        children: SOURCES.map(child),
      },
    ],
  };
}
