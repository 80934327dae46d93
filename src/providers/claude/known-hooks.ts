// Claude Code rejects a hook whose event it does not know, and some releases then ignore the whole settings file.
import { parseObject } from '../../formats/json.ts';
import { withFile } from '../../tail/file.ts';
import { FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import type { UnknownHooks } from '../provider.ts';
import { type ClaudePaths, role } from './layout.ts';

/** The first release that is sure to know each event. The others are as old as hooks themselves. */
const KNOWN_SINCE = {
  SubagentStart: '2.0.43',
  PermissionRequest: '2.0.45',
  PostToolUseFailure: '2.0.56',
  PostCompact: '2.1.76',
  StopFailure: '2.1.78',
  PermissionDenied: '2.1.89',
  PostToolBatch: '2.1.118',
  UserPromptExpansion: '2.1.118',
  Interrupt: '2.1.335',
};
/** Taken for a client that has left no transcript. */
const ASSUMED_VERSION = '2.1.118';
const NEWEST_TRANSCRIPTS = 50;
const END_BYTES = 256 * 1024;

const compareVersions = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** Which client wrote last to a transcript: its kind, such as the terminal's or an editor's, and its version. */
function lastWriter(path: string): { entrypoint?: unknown; version: string } | undefined {
  const end = orElse('', () =>
    withFile(path, (file) => file.read(Math.max(0, file.stats.size - END_BYTES), END_BYTES).toString()),
  );
  for (const line of end.split('\n').reverse()) {
    // The first line may be cut, and the last unfinished.
    const { entrypoint, version } = orElse({}, () => parseObject(line));
    if (typeof version === 'string' && /^\d+\.\d+\.\d+$/.test(version)) return { entrypoint, version };
  }
  return undefined;
}

/** All kinds of client share the settings and each is updated by itself, so the one that lags decides. */
function oldestInUse({ projects }: ClaudePaths): string | undefined {
  const lister = new FolderLister();
  const pathsIn = (folder: string): string[] => lister.list(folder).map(({ name }) => `${folder}/${name}`);
  const newest = pathsIn(projects)
    .flatMap(pathsIn)
    .flatMap((path) => (path.endsWith('.jsonl') ? sessionFile(path, role('transcript', '')) : []))
    .sort((a, b) => a.modifiedMs - b.modifiedMs)
    .slice(-NEWEST_TRANSCRIPTS);
  const writers = newest.flatMap(({ path }) => lastWriter(path) ?? []);
  const latest = new Map(writers.map(({ entrypoint, version }) => [entrypoint ?? 'cli', version]));
  return [...latest.values()].sort(compareVersions)[0];
}

export function unknownHooks(paths: ClaudePaths): UnknownHooks {
  const version = oldestInUse(paths);
  const events = Object.entries(KNOWN_SINCE).flatMap(([event, since]) =>
    compareVersions(version ?? ASSUMED_VERSION, since) < 0 ? event : [],
  );
  return { events, client: version ? `Claude Code ${version}` : null };
}
