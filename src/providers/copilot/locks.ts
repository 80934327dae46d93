import { existsSync, statSync } from 'node:fs';
import { type Json, object, parseObject, time } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import { orUnknown, system } from '../../os/processes.ts';
import type { SessionProcess, Sighting, Stated } from '../../status/evidence.ts';
import { readText } from '../../tail/file.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { LOCK, OPEN_SESSIONS, SESSIONS } from './layout.ts';

const MAX_STATE_BYTES = 4 * 2 ** 20;
/** Some file systems round a time down. */
const CLOCK_SLACK_MS = 2000;

interface Lock {
  pid: number;
  madeMs: number;
  isDead?: boolean;
  cwd?: string | null;
}

/** A kill leaves the lock, and its pid may since have gone to another process, or have been another machine's. */
async function holderOf(lock: Lock): Promise<SessionProcess> {
  const { pid, madeMs } = lock;
  const looked = lock.isDead
    ? { found: null }
    : await orUnknown(system.one(pid).then((found) => ({ found })));
  if (!looked) return { state: 'uncheckable', pid, startedMs: null };
  const { found } = looked;
  if (!found || found.startedMs > madeMs + CLOCK_SLACK_MS || !/copilot/i.test(found.argv.join(' '))) {
    lock.isDead = true;
    return { state: 'dead', pid, startedMs: null };
  }
  lock.cwd ??= pathText(await orUnknown(system.folderOf(found)));
  return { state: 'alive', pid, startedMs: found.startedMs, isStopped: found.isStopped, recordsAll: true };
}

/** Only `working` tells of background work. Its end says nothing new, and it is set later than a turn's first record. */
const statedOf = ({ working, refreshedAt }: Json): Stated | undefined =>
  working === true
    ? { status: 'busy', sinceMs: time(refreshedAt), waitingFor: null, waitKind: null }
    : undefined;

/** A client keeps a lock, named by its pid, in the folder of each session that it has open. */
export class Locks implements Processes {
  readonly provider = 'copilot';
  private readonly sessions: string;
  private readonly bySession = new Map<string, Lock[]>();
  /** Whose folders are to be listed at the next look. At the first, all are. */
  private due: Set<string> | null = null;
  private inTerminals: Json = {};

  constructor(
    readonly folder: string,
    private readonly lister: FolderLister,
    private readonly onLook: () => void,
  ) {
    this.sessions = `${folder}/${SESSIONS}`;
  }

  get files(): string[] {
    return this.bySession.size > 0 ? [`${this.folder}/${OPEN_SESSIONS}`] : [];
  }

  placesOf(session: string): string[] {
    return this.bySession.has(session) ? [`${this.sessions}/${session}`] : [];
  }

  /** A session may have been opened or closed. */
  recheck(session: string): void {
    this.due?.add(session);
  }

  /** Takes the names in a session's folder. */
  note(session: string, names: string[]): void {
    const locks = names.flatMap((name): Lock | [] => {
      const pid = Number(LOCK.exec(name)?.[1]);
      const madeMs = pid && orElse(0, () => statSync(`${this.sessions}/${session}/${name}`).mtimeMs);
      const known = this.bySession.get(session)?.find((lock) => lock.pid === pid && lock.madeMs === madeMs);
      return madeMs ? (known ?? { pid, madeMs }) : [];
    });
    if (locks.length > 0) this.bySession.set(session, locks);
    else this.bySession.delete(session);
  }

  async look({ hasChanged }: Look): Promise<Seen> {
    this.onLook();
    if (hasChanged) this.readTerminals();
    const namesIn = (folder: string): string[] => this.lister.list(folder).map(({ name }) => name);
    const due = this.due ?? namesIn(this.sessions);
    this.due = new Set();
    for (const session of due) this.note(session, namesIn(`${this.sessions}/${session}`));
    const sessions = new Map<string, Sighting>();
    for (const [session, locks] of this.bySession) {
      const stated = statedOf(object(this.inTerminals[session]));
      for (const lock of locks) {
        const process = await holderOf(lock);
        // What a killed client has stated stays in the file, also when a headless run resumes its session.
        const isOwn = (stated?.sinceMs ?? 0) >= (process.startedMs ?? 0);
        if (sessions.get(session)?.process?.state !== 'alive')
          sessions.set(session, { cwd: lock.cwd ?? null, process, stated: isOwn ? stated : undefined });
      }
    }
    return { isComplete: existsSync(this.sessions), clients: [], sessions };
  }

  /** An entry that changes tells of a session that was resumed, whose folder may be too old to be watched. */
  private readTerminals(): void {
    const before = this.inTerminals;
    const path = `${this.folder}/${OPEN_SESSIONS}`;
    this.inTerminals = orElse(before, () => parseObject(readText(path, MAX_STATE_BYTES) ?? '{}'));
    for (const session of Object.keys({ ...before, ...this.inTerminals })) {
      const isSame = object(before[session]).openedAt === object(this.inTerminals[session]).openedAt;
      if (!isSame && /^[\w-]+$/.test(session)) this.recheck(session);
    }
  }
}
