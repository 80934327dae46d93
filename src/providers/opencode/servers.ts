import type { Opening, Sighting } from '../../status/evidence.ts';
import type { ListedSession } from './driver/sessions.ts';
import type { Run } from './log.ts';
import type { Shown } from './on-screen.ts';
import type { OpenCodeProgram } from './program.ts';

// A server does the work of many sessions, and terminals only show them. In OpenCode 2 that is always so.

/** A session that no terminal is known to show counts as open for this long, if someone may be waiting for it. */
const UNSHOWN_OPEN_MS = 30 * 60_000;

/** A running process, with what has been learnt about it. */
export interface Known extends OpenCodeProgram {
  /** The title that was last read, and what it showed. */
  title?: string;
  shown?: Shown;
  /** A 1.x server's run in the log. */
  run?: Run;
  /** The folders in which a server has had a terminal attached. */
  attachedIn: Set<string | null>;
}

export const worksAlone = ({ role, isAttached }: OpenCodeProgram): boolean =>
  role !== 'server' && !isAttached;

export const mayHaveLogged = (program: OpenCodeProgram, { firstMs, directories }: Run): boolean =>
  worksAlone(program) && program.startedMs <= firstMs && directories.has(program.cwd ?? '');

/** A server's run is the first after its start that began as a server's does, or else that is no terminal's. */
export function noteServers(known: Known[], logged: Run[]): void {
  const runs = logged.toSorted((a, b) => a.firstMs - b.firstMs);
  for (const run of runs) run.hadTerminal ||= known.some((program) => mayHaveLogged(program, run));
  // The arguments of a terminal of 2 are those of 1.x, but it opens no folder of its own.
  if (known.some(({ isService }) => isService))
    for (const each of known)
      each.isAttached ||= worksAlone(each) && !runs.some((run) => mayHaveLogged(each, run));
  for (const server of known.filter(({ role, isService }) => role === 'server' && !isService)) {
    const free = runs.filter(
      (run) => run.firstMs >= server.startedMs && !known.some((other) => other.run === run),
    );
    server.run ??=
      free.find((run) => !run.beganInFolder) ??
      free.find((run) => !run.hadTerminal && run.directories.size > 0);
    for (const { isAttached, cwd } of known) if (isAttached) server.attachedIn.add(cwd);
  }
}

/** A terminal that was started `--standalone` has a service of its own. */
export const isPrivate = ({ args }: Known): boolean => args.includes('--stdio');

function serviceOf({ id, directory, modifiedMs }: ListedSession, known: Known[]): Known | undefined {
  const servers = known.filter(({ role, run }) => role === 'server' && !run);
  const near = known.filter(
    (each) => each.isAttached && each.cwd === directory && each.startedMs <= modifiedMs,
  );
  const terminal = near.find(({ shown }) => shown?.session === id) ?? near.at(-1);
  return (
    servers.find((each) => isPrivate(each) && each.parent === terminal?.pid) ??
    servers.find((each) => each.isService && !isPrivate(each)) ??
    servers.find((each) => !isPrivate(each) && each.startedMs <= modifiedMs)
  );
}

export function serverOf(root: ListedSession, run: Run | undefined, known: Known[]): Known | undefined {
  if (root.isV2) return serviceOf(root, known);
  if (run) return known.find((server) => server.run === run);
  // The log comes a second late. Until then, a session that is written where no terminal works alone is a server's.
  if (known.some((each) => worksAlone(each) && each.cwd === root.directory)) return undefined;
  return known.find(
    (each) => each.run?.directories.has(root.directory ?? '') && each.startedMs <= root.modifiedMs,
  );
}

/** Whether a server's session stays open at rest although no terminal shows it. */
export function staysOpen(
  root: ListedSession,
  server: Known,
  known: Known[],
  isNewest: () => boolean,
): boolean {
  const { directory, modifiedMs, isV2, isUnseen } = root;
  const isRecent = Date.now() - modifiedMs < UNSHOWN_OPEN_MS;
  // Its turn ended in a tab that is hidden, or after its terminal had quit.
  if (isV2)
    return (
      isUnseen &&
      (isRecent ||
        known.some((each) => each.isAttached && each.cwd === directory && each.startedMs <= modifiedMs))
    );
  // Nothing tells what a browser or the desktop app shows.
  return !server.attachedIn.has(directory) && (isRecent || isNewest());
}

/** A prompt of 1.x is logged by the server, so the terminal that sent it is known only if it is the folder's only one. */
export function attachedOpenings(
  root: ListedSession,
  promptMs: number | undefined,
  known: Known[],
): Sighting['openings'] {
  const [first, second] = known.filter((each) => each.isAttached && each.cwd === root.directory);
  if (!first) return undefined;
  const pid = !second && first.startedMs <= (promptMs ?? 0) ? first.pid : undefined;
  return promptMs === undefined ? [] : [{ ms: promptMs, kind: 'prompt', pid } satisfies Opening];
}
