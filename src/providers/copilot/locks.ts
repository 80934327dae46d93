import { existsSync, statSync } from 'node:fs';
import { type Json, object, parseObject, time } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import { orUnknown, system } from '../../os/processes.ts';
import { pidExists } from '../../os/system.ts';
import type { SessionProcess, Sighting } from '../../status/evidence.ts';
import { readText } from '../../tail/file.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { orElse } from '../../tail/load.ts';
import type { Look, Processes, Seen } from '../provider.ts';
import { isSessionId, LOCK, LOG, OPEN_SESSIONS, SESSIONS } from './layout.ts';

const MAX_FILE_BYTES = 16 * 2 ** 20;
/** Some file systems round a time down. */
const CLOCK_SLACK_MS = 2000;
/** A client has logged that it shows a session within this time of opening it. */
const LOGGED_WITHIN_MS = 10_000;

/** A process had a session at this time. */
interface Claim {
  pid: number;
  ms: number;
  isDead?: boolean;
  cwd?: string | null;
}

/** A kill leaves the lock, and its pid may since have gone to another process, or have been another machine's. */
async function holderOf(claim: Claim): Promise<SessionProcess> {
  const { pid, ms } = claim;
  const found = claim.isDead ? null : await system.one(pid);
  claim.isDead = !found || found.startedMs > ms + CLOCK_SLACK_MS || !/copilot/i.test(found.argv.join(' '));
  if (!found || claim.isDead) return { state: 'dead', pid, startedMs: null };
  claim.cwd ??= pathText(await orUnknown(system.folderOf(found)));
  return { state: 'alive', pid, startedMs: found.startedMs, isStopped: found.isStopped, recordsAll: true };
}

/**
 * A client keeps a lock, named by its pid, in the folder of each session that it has open. One that it has resumed or
 * forked gets that only with its next prompt. Until then it is listed as open, and the client's own log names it.
 */
export class Locks implements Processes {
  readonly provider = 'copilot';
  readonly files: string[];
  private readonly locks = new Map<string, Claim[]>();
  private readonly logged = new Map<string, Claim[]>();
  private hasLooked = false;
  private listed: Json = {};

  constructor(
    readonly folder: string,
    private readonly lister: FolderLister,
    private readonly onLook: () => void,
  ) {
    this.files = [`${folder}/${OPEN_SESSIONS}`];
  }

  placesOf(session: string): string[] {
    const isClaimed = this.locks.has(session) || this.logged.has(session);
    return isClaimed ? [`${this.folder}/${SESSIONS}/${session}`] : [];
  }

  /** Lists a session's folder, and takes note of its locks. */
  list(session: string): string[] {
    const names = this.namesIn(`${SESSIONS}/${session}`);
    const locks = names.flatMap((name): Claim | [] => {
      const pid = Number(LOCK.exec(name)?.[1]);
      const ms = pid && orElse(0, () => statSync(`${this.folder}/${SESSIONS}/${session}/${name}`).mtimeMs);
      const known = this.locks.get(session)?.find((lock) => lock.pid === pid && lock.ms === ms);
      return ms ? (known ?? { pid, ms }) : [];
    });
    if (locks.length > 0) this.locks.set(session, locks);
    else this.locks.delete(session);
    return names;
  }

  async look({ hasChanged }: Look): Promise<Seen> {
    this.onLook();
    if (hasChanged) this.readListed();
    if (!this.hasLooked) for (const id of this.namesIn(SESSIONS).filter(isSessionId)) this.list(id);
    this.hasLooked = true;
    const sessions = new Map<string, Sighting>();
    for (const id of new Set([...this.locks.keys(), ...Object.keys(this.listed).filter(isSessionId)])) {
      const sighting = await this.sightingOf(id, this.locks.get(id) ?? []);
      const isHeld = sighting?.process?.state === 'alive';
      const found = (!isHeld && (await this.sightingOf(id, this.claimsInLogs(id)))) || sighting;
      if (found) sessions.set(id, found);
    }
    return { isComplete: existsSync(`${this.folder}/${SESSIONS}`), clients: [], sessions };
  }

  private async sightingOf(session: string, claims: Claim[]): Promise<Sighting | undefined> {
    const { working, refreshedAt } = object(this.listed[session]);
    const stated = { status: 'busy', sinceMs: time(refreshedAt), waitingFor: null, waitKind: null } as const;
    let sighting: Sighting | undefined;
    for (const claim of claims) {
      const process = await holderOf(claim);
      // Only `working` tells of background work. It is set later than a turn's first record, and outlasts a kill.
      const isWorking = working === true && (stated.sinceMs ?? 0) >= (process.startedMs ?? 0);
      sighting = { cwd: claim.cwd ?? null, process, stated: isWorking ? stated : undefined };
      if (!claim.isDead) break;
    }
    return sighting;
  }

  private claimsInLogs(session: string): Claim[] {
    const ms = time(object(this.listed[session]).openedAt);
    if (ms === null || this.logged.has(session)) return this.logged.get(session) ?? [];
    const claims = this.namesIn('logs').flatMap((name): Claim | [] => {
      const pid = Number(LOG.exec(name)?.[1]);
      const text = pid && pidExists(pid) ? this.read(`logs/${name}`) : null;
      return text?.includes(`Registering foreground session: ${session}`) ? { pid, ms } : [];
    });
    if (claims.length > 0 || Date.now() > ms + LOGGED_WITHIN_MS) this.logged.set(session, claims);
    return claims;
  }

  private readListed(): void {
    const before = this.listed;
    this.listed = orElse(before, () => parseObject(this.read(OPEN_SESSIONS) ?? '{}'));
    for (const session of Object.keys({ ...before, ...this.listed }).filter(isSessionId)) {
      if (object(before[session]).openedAt === object(this.listed[session]).openedAt) continue;
      this.logged.delete(session);
      this.list(session);
    }
  }

  private read = (name: string): string | null =>
    orElse(null, () => readText(`${this.folder}/${name}`, MAX_FILE_BYTES));

  private namesIn = (name: string): string[] =>
    this.lister.list(`${this.folder}/${name}`).map((entry) => entry.name);
}
