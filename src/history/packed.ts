// An outline as text, in which form it crosses threads and lies in the cache. Nearly all of it is requests, so each of
// those is a short row, and what many have alike is written once.
import { entryOf } from '../model/collections.ts';
import type { BranchRequest, Outline } from './outline.ts';

/** What neighbouring requests mostly share. */
type Traits = Pick<
  BranchRequest,
  'model' | 'speed' | 'usOnly' | 'webSearches' | 'branch' | 'copiedFrom' | 'advisors' | 'finalKey'
>;

type Row = [
  id: string,
  traits: number,
  bytesSinceLast: number,
  msSinceLast: number,
  input: number,
  output: number,
  cacheRead: number,
  cacheWrite5m: number,
  cacheWrite1h: number,
  statedUsd: number,
];

type Packed = [rest: Omit<Outline, 'requests'>, traits: Traits[], rows: Row[]];

export function pack({ requests, ...rest }: Outline): string {
  const traitIndexes = new Map<string, number>();
  const rows = requests.map((request, index): Row => {
    const { model, speed, usOnly, webSearches, branch, copiedFrom, advisors, finalKey } = request;
    const traits: Traits = { model, speed, usOnly, webSearches, branch, copiedFrom, advisors, finalKey };
    const last = requests[index - 1];
    return [
      request.id,
      entryOf(traitIndexes, JSON.stringify(traits), () => traitIndexes.size),
      request.offset - (last?.offset ?? 0),
      request.ms - (last?.ms ?? 0),
      request.input,
      request.output,
      request.cacheRead,
      request.cacheWrite5m,
      request.cacheWrite1h,
      request.statedUsd ?? 0,
    ];
  });
  return `[${JSON.stringify(rest)},[${[...traitIndexes.keys()].join()}],${JSON.stringify(rows)}]`;
}

/** Its requests have only what counting and pricing need. */
export function unpack(text: string): Outline {
  const [rest, allTraits, rows] = JSON.parse(text) as Packed;
  let offset = 0;
  let ms = 0;
  const requests = rows.map((row): BranchRequest => {
    const traits = allTraits[row[1]] as Traits;
    return {
      kind: 'request',
      id: row[0],
      offset: (offset += row[2]),
      ms: (ms += row[3]),
      input: row[4],
      output: row[5],
      cacheRead: row[6],
      cacheWrite5m: row[7],
      cacheWrite1h: row[8],
      statedUsd: row[9],
      model: traits.model,
      speed: traits.speed,
      usOnly: traits.usOnly,
      webSearches: traits.webSearches,
      branch: traits.branch,
      copiedFrom: traits.copiedFrom,
      advisors: traits.advisors,
      finalKey: traits.finalKey,
      aside: false,
    };
  });
  return Object.assign(rest, { requests });
}
