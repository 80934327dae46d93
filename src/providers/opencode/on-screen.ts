import type { ListedSession } from './driver/sessions.ts';
import type { OpenCodeProgram } from './program.ts';
import type { SessionList } from './session-list.ts';

// No file says which session a terminal shows after `--continue`, /new or a switch. Its arguments and its title do.

/** Since `ms`, a terminal shows this session, or none if that is null. */
export interface Shown {
  session: string | null;
  ms: number;
}

const rootsOf = (lists: SessionList[]): ListedSession[] =>
  lists.flatMap(({ families }) => [...families.values()].map(([root]) => root as ListedSession));

/** The folder's newest session. Null if it may be that of a client that runs, or if another may have been newer at the start. */
export function continuedBy(
  { cwd, startedMs }: OpenCodeProgram,
  running: OpenCodeProgram[],
  lists: SessionList[],
): string | null {
  const [newest] = rootsOf(lists)
    .filter(({ directory, createdMs }) => directory === cwd && createdMs < startedMs)
    .sort((a, b) => b.modifiedMs - a.modifiedMs);
  const isInUse = running.some((other) => other.cwd === cwd && other.startedMs <= (newest?.modifiedMs ?? 0));
  return newest && !isInUse ? newest.id : null;
}

/** The session that a title names. Null if it says that there is none, and undefined in doubt. */
export function titledBy(
  { cwd, startedMs }: OpenCodeProgram,
  name: string,
  lists: SessionList[],
): string | null | undefined {
  const isNear = ({ directory }: ListedSession): boolean => directory === cwd;
  const isRecent = (session: ListedSession): boolean => isNear(session) && session.modifiedMs >= startedMs;
  // A session that has no name yet gets the same title as none.
  if (!name) return rootsOf(lists).some((root) => isRecent(root) && !root.title) ? undefined : null;
  const start = /^(.{30,})(?:…|\.{3})$/.exec(name)?.[1];
  const named = lists.flatMap((list) =>
    [...list.byId.values()]
      .filter(({ title }) => title && (title === name || (start && title.startsWith(start))))
      .map((session) => ({ ...session, id: list.rootOf(session.id) })),
  );
  return [named, named.filter(isNear), named.filter(isRecent)].find(({ length }) => length === 1)?.[0]?.id;
}
