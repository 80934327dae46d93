import { type FoundSession, isLog } from '../../model/files.ts';
import { GUESS_LIVE_MS } from '../../status/rules.ts';
import { mayBeOpen } from './lookout.ts';
import type { Checked } from '../../tail/missed-changes.ts';

const mayBeLive = ({ sighting, listsProcesses, files }: FoundSession): boolean =>
  mayBeOpen(sighting) ||
  ((sighting?.process?.state === 'uncheckable' || (!sighting && !listsProcesses)) &&
    files.some(({ modifiedMs }) => Date.now() - modifiedMs < GUESS_LIVE_MS));

/** What is checked of a watched session, in case its watches miss something: nothing, once it has ended. */
export function checkedOf({ found, folders }: { found: FoundSession; folders: string[] }): Checked[] {
  if (!mayBeLive(found)) return [];
  const files = found.files
    .filter(({ kind }) => isLog(kind) || kind === 'whole_transcript')
    .map(({ path, stamp, agent, modifiedMs }) => ({
      path,
      stamp,
      isUrgent: agent === null || Date.now() - modifiedMs < GUESS_LIVE_MS,
    }));
  return [...files, ...folders.map((path) => ({ path, isFolder: true }))];
}
