import type { Address } from '../formats/mcp-address.ts';
import type { SkillUse } from '../model/readings.ts';
import type { SavedWorkflow, Skill } from '../model/schema/catalog.ts';
import type { FileCache } from '../tail/file-cache.ts';

/** What the user has set a product up with, as the `catalog` and `mcp` sources show it. */
export interface Setup {
  /** In order of precedence. */
  definitionFolders(files: FileCache, projects: string[]): DefinitionFolder[];
  savedWorkflow(script: string): Pick<SavedWorkflow, 'description' | 'when_to_use' | 'phases'> & Named;
  /** The product's own count of each skill's uses; null if it cannot be read. */
  skillUsage(files: FileCache): Record<string, SkillUse> | null;
  mcpServers(files: FileCache, projects: string[]): ConfiguredServer[];
}

type Named = { name: string | null };

export type DefinitionKind = 'agents' | 'skills' | 'commands' | 'workflows';

/** A folder that may hold a folder for each kind of definition. */
export interface DefinitionFolder extends Pick<Skill, 'origin' | 'origin_name'> {
  folder: string;
  /** The files and folders that hold a kind, where that is not just the folder of its name. */
  paths?: Partial<Record<DefinitionKind, string[]>>;
}

/** All that is kept of an MCP server's entry. Its command, args, env and headers never leave the parser. */
export interface ConfiguredServer {
  name: string;
  transport: string;
  address: Address | null;
  /** Why an entry that should have an address has none, as when the user has not approved it. */
  fault: string | null;
  scope: 'user' | 'local' | 'project';
  project: string | null;
  disabled: boolean;
}
