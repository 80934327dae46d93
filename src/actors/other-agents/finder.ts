import { basename, resolve } from 'node:path';
import { hostsIn } from '../../hosts/entries.ts';
import { ConfigFile } from '../../tail/config-file.ts';
import { system } from '../../os/processes.ts';
import type { Process } from '../../os/system.ts';
import type { Sighting } from '../../status/evidence.ts';
import { settledStampOf } from '../../tail/stamp.ts';
import type { Look, Processes, Seen, SessionFinder } from '../../providers/provider.ts';
import type { Config } from '../config.ts';
import { entriesIn } from './entries.ts';
import type { AgentEntry } from './shipped.ts';

const INTERPRETER = /^(?:node|bun|deno|python[\d.]*|ruby|perl|(?:ba|da|z)?sh)$/i;

/** What a process runs: its program, and an interpreter's script or module too. */
function namesOf({ argv: [program = '', ...args] }: Process): string[] {
  const script = INTERPRETER.test(basename(program)) && args.find((word) => !word.startsWith('-'));
  if (!script || args[0] === '-c') return [basename(program)];
  return [basename(script), basename(script).replace(/\.\w+$/, '')];
}

const isTmux = ({ argv: [program = ''] }: Process): boolean => basename(program).startsWith('tmux');

/** The agents whose files we do not read. Each that runs in tmux is a session for as long as its process lasts. */
class OtherAgents implements Processes {
  readonly provider = 'other';
  problems: string[] = [];
  private entries = new Map<string, AgentEntry>();
  private stamp: string | null = null;

  private isOwnByProcess = new Map<string, boolean>();

  constructor(private readonly config: Config) {}

  placesOf = (): string[] => [];

  async look(look: Look): Promise<Seen> {
    this.readEntries();
    if (!look.isSearch && this.isOwnByProcess.size === 0)
      return { isComplete: false, clients: [], sessions: new Map() };
    const table = await look.table();
    const sessions = new Map<string, Sighting>();
    const known = this.isOwnByProcess;
    this.isOwnByProcess = new Map();
    for (const listed of table.all) {
      const entry = listed.tty ? this.entryOf(listed) : undefined;
      if (!entry) continue;
      const [, ...above] = table.ancestry(listed.pid);
      // A launcher and its children are one agent.
      const isChild = above.some((parent) => parent.tty === listed.tty && this.entryOf(parent));
      if (isChild || !above.some(isTmux)) continue;
      const key = `${listed.pid} ${listed.startKey}`;
      const isOwn = known.get(key) ?? (await this.hasOurHome(listed));
      this.isOwnByProcess.set(key, isOwn);
      const found = isOwn && (await system.one(listed.pid));
      if (!found) continue;
      const { pid, startedMs, isStopped } = found;
      sessions.set(`${entry.name}-${pid}`, {
        cwd: await system.folderOf(found),
        process: { state: 'alive', pid, startedMs, isStopped },
        provider: entry.name,
        patterns: entry.patterns,
      });
    }
    return { isComplete: false, clients: [], sessions };
  }

  /** As with every product, a client that runs with another home is not ours to show. */
  private async hasOurHome({ pid }: Process): Promise<boolean> {
    const home = (await system.environmentOf(pid)).variables.HOME;
    return !home || resolve(home) === resolve(this.config.home);
  }

  private entryOf(found: Process): AgentEntry | undefined {
    return namesOf(found).flatMap((name) => this.entries.get(name) ?? [])[0];
  }

  private readEntries(): void {
    const stamp = settledStampOf(this.config.configFile);
    if (stamp !== null && stamp === this.stamp) return;
    this.stamp = stamp;
    const file = new ConfigFile(this.config.configFile);
    this.entries = entriesIn(file);
    // Only for its faults, so that all of the file's are reported in one place.
    hostsIn(file);
    this.problems = file.problems;
  }
}

/** It finds processes, and no files. */
export const otherAgentsFinder = (config: Config): SessionFinder => ({
  folders: [],
  list: () => [],
  contentsAt: () => ({ files: [], folders: [] }),
  locate: () => null,
  holdsSessions: () => false,
  processes: new OtherAgents(config),
});
