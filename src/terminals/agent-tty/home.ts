import { readdirSync, statSync } from 'node:fs';
import { eventLogPath, manifestPath, sessionsFolder, terminalFolder } from './layout.ts';
import { loadManifest, type Manifest, withoutHost } from './manifest.ts';
import { TERMINAL_ID } from '../kind.ts';
import { isActive } from '../list.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { causeOf, isMissing } from '../../tail/file.ts';
import { type Loaded, orElse } from '../../tail/load.ts';
import { settledStampOf } from '../../tail/stamp.ts';
import { isAlive } from '../../os/proc.ts';

const MAX_TERMINALS_PER_HOME = 5000;

interface CachedTerminal {
  stamp: string | null;
  manifest: Loaded<Manifest>;
  terminal: Omit<Terminal, 'registered'> | null;
  /** Since when its host's pid has been known not to run here. Infinity while it does. */
  hostlessSinceMs: number;
  /** Its log has grown since then, so the host runs in another container or on another machine. */
  isElsewhere: boolean;
}

/** The terminals in one home folder, read from their manifests alone. */
export class AgentTtyHome {
  registered = false;
  private cache = new Map<string, CachedTerminal>();
  private ids: string[] = [];
  private stamp: string | null = null;
  private problem: string | null = null;
  private readonly watchedSinceMs = Date.now();

  constructor(readonly path: string) {}

  get terminals(): Terminal[] {
    return [...this.cache.values()].flatMap(({ terminal }) =>
      terminal ? { ...terminal, registered: this.registered } : [],
    );
  }

  get problems(): string[] {
    const manifests = [...this.cache.values()].map(({ manifest }) => manifest.problem);
    return [this.problem, ...manifests].filter((problem) => problem !== null);
  }

  /** Looks again, and tells whether anything may have changed. Only a thorough scan checks ended terminals. */
  scan(thorough: boolean): boolean {
    let changed = this.listIds(thorough);
    for (const id of this.ids) {
      const before = this.cache.get(id);
      if (!thorough && before?.stamp && before.terminal && !isActive(before.terminal.status)) continue;
      const after = this.examine(id, before);
      changed ||= after !== before;
      this.cache.set(id, after);
    }
    return changed;
  }

  private listIds(thorough: boolean): boolean {
    const folder = sessionsFolder(this.path);
    const stamp = settledStampOf(folder);
    if (!thorough && stamp && stamp === this.stamp) return false;
    this.stamp = stamp;
    this.problem = null;
    this.ids = [];
    try {
      // ULIDs sort by time.
      const ids = readdirSync(folder).filter((name) => TERMINAL_ID.test(name));
      this.ids = ids.sort().slice(-MAX_TERMINALS_PER_HOME);
      if (ids.length > this.ids.length) {
        this.problem = `${folder}: only the newest ${this.ids.length} of ${ids.length} sessions are listed; run agent-tty gc`;
      }
    } catch (error) {
      if (!isMissing(error)) this.problem = `${folder}: ${causeOf(error)}`;
    }
    const present = new Set(this.ids);
    this.cache = new Map([...this.cache].filter(([id]) => present.has(id)));
    return true;
  }

  private examine(id: string, before: CachedTerminal | undefined): CachedTerminal {
    const folder = terminalFolder(this.path, id);
    const stamp = settledStampOf(manifestPath(folder));
    const unchanged = stamp !== null && stamp === before?.stamp;
    if (unchanged && (before.isElsewhere || activeHost(before.manifest) === null)) return before;
    let manifest = unchanged ? before.manifest : loadManifest(folder);
    const pid = activeHost(manifest);
    const known = before && activeHost(before.manifest) === pid ? before : undefined;
    // A pid that was once found absent may since have gone to another process.
    const isAbsent = pid !== null && (Number.isFinite(known?.hostlessSinceMs) || !isAlive(pid));
    const hostlessSinceMs = isAbsent
      ? Math.min(known?.hostlessSinceMs ?? this.watchedSinceMs, Date.now())
      : Infinity;
    const isElsewhere = isAbsent && (known?.isElsewhere || writtenMsOf(folder) > hostlessSinceMs);
    const dead = isAbsent && !isElsewhere;
    if (unchanged && !isElsewhere && hostlessSinceMs === before.hostlessSinceMs) return before;
    // A host that exits cleanly rewrites its manifest first, and may have done so since it was read.
    if (dead) manifest = loadManifest(folder);
    const written = manifest.value?.facts;
    const facts = written && dead && activeHost(manifest) === pid ? withoutHost(written) : written;
    const address = { kind: 'agent-tty', id, home: this.path } as const;
    const terminal = facts ? { ...address, ...facts, driver: null } : null;
    return { stamp, manifest, terminal, hostlessSinceMs, isElsewhere };
  }
}

/** Null for a terminal that has ended, whose pids mean nothing, and for one that is still starting. */
const activeHost = ({ value }: Loaded<Manifest>): number | null =>
  value && isActive(value.facts.status) ? value.hostPid : null;

/** In whole milliseconds, as the clock that it is compared with. */
const writtenMsOf = (folder: string): number =>
  orElse(0, () => Math.floor(statSync(eventLogPath(folder)).mtimeMs));
