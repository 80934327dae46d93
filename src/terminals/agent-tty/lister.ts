import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { BadRecord, object, parseObject, string } from '../../formats/json.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { type Loaded, loadFile } from '../../tail/load.ts';
import { settledStampOf } from '../../tail/stamp.ts';
import type { TerminalLister } from '../kind.ts';
import { AgentTtyHome } from './home.ts';

const MAX_REGISTRY_BYTES = 4 * 2 ** 20;
const MAX_REGISTERED_HOMES = 256;

/** The paths in `homes.json`. They are only a hint: any of them may be gone. */
function parseHomes(text: string): string[] {
  const { homes } = parseObject(text);
  if (!Array.isArray(homes)) throw new BadRecord('has no list of homes');
  return homes
    .map((home) => string(object(home).path) ?? '')
    .filter((path) => isAbsolute(path) && !path.includes('\0'));
}

/** Resolves symlinks in as much of the path as exists, so that each home has one name. */
export function resolveHome(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(resolveHome(dirname(path)), basename(path));
  }
}

/** The terminals of the default home, the registered homes and any extra homes that viewers ask for. */
export class AgentTtyLister implements TerminalLister<string[]> {
  private homes = new Map<string, AgentTtyHome>();
  private registry: Loaded<string[]> = { value: null, problem: null };
  private registryStamp: string | null = null;

  constructor(private readonly config: { terminalHome: string; terminalRegistry: string }) {}

  /** By id. A later home's terminal with the same id is `ID@hash`. */
  get terminals(): Record<string, Terminal> {
    const keyed = new Map<string, Terminal>();
    for (const terminal of [...this.homes.values()].flatMap((home) => home.terminals)) {
      const { id, home } = terminal;
      const taken = keyed.has(id) || id in Object.prototype;
      keyed.set(taken ? `${id}@${crc32(home).toString(16)}` : id, terminal);
    }
    return Object.fromEntries(keyed);
  }

  get problems(): string[] {
    const { value, problem } = this.registry;
    const excess = `${this.config.terminalRegistry}: only the newest ${MAX_REGISTERED_HOMES} homes are read`;
    return [
      ...(problem ? [problem] : []),
      ...(value && value.length > MAX_REGISTERED_HOMES ? [excess] : []),
      ...[...this.homes.values()].flatMap((home) => home.problems),
    ];
  }

  scan(extraHomes: string[], thorough: boolean): boolean {
    const stamp = settledStampOf(this.config.terminalRegistry);
    let changed = thorough || stamp === null || stamp !== this.registryStamp;
    if (changed) {
      this.registry = loadFile(this.config.terminalRegistry, MAX_REGISTRY_BYTES, parseHomes);
      this.registryStamp = stamp;
      // Sorted, as the registry's own order changes with use, and order decides the keys.
      const registered = (this.registry.value ?? []).slice(0, MAX_REGISTERED_HOMES).map(resolveHome).sort();
      const paths = [resolveHome(this.config.terminalHome), ...registered, ...extraHomes.map(resolveHome)];
      this.homes = new Map(paths.map((path) => [path, this.homes.get(path) ?? new AgentTtyHome(path)]));
      for (const home of this.homes.values()) home.registered = registered.includes(home.path);
    }
    for (const home of this.homes.values()) changed = home.scan(thorough) || changed;
    return changed;
  }
}
