import { join } from 'node:path';
import { pathText } from '../../formats/text.ts';
import type { DefinitionFolder, DefinitionKind } from '../../providers/setup.ts';
import type { Skill } from '../../model/schema/catalog.ts';
import type { FileCache } from '../../tail/file-cache.ts';

const MAX_DEPTH = 4;
const MAX_FOLDERS = 8000;
export const MAX_DEFINITIONS = 2000;

export interface DefinitionFile {
  root: DefinitionFolder;
  file: string;
}

const SUFFIX = { agents: '.md', skills: '.md', commands: '.md', workflows: '.js' };

/** The files of one kind in these roots. A folder that links lead to more than once is read once. */
export function findFiles(
  files: FileCache,
  roots: DefinitionFolder[],
  kind: DefinitionKind,
): DefinitionFile[] {
  const found: DefinitionFile[] = [];
  const visited = new Set<string>();
  function walk(root: DefinitionFolder, folder: string, depth: number): void {
    const listed = files.list(folder);
    if (!listed || visited.has(listed.real)) return;
    visited.add(listed.real);
    const refuse = (what: string, limit: number): void =>
      files.complain(join(root.folder, kind), [`${what} past the limit of ${limit} are left out`]);
    // Below `skills`, a folder is one skill with its resources, or else a group of skills.
    const isDeclared = folder !== join(root.folder, kind) && listed.names.includes('SKILL.md');
    const grouped = kind === 'skills' && (depth > 1 || isDeclared);
    const isSkill = grouped && listed.names.includes('SKILL.md');
    for (const name of isSkill ? ['SKILL.md'] : listed.names) {
      if (found.length >= MAX_DEFINITIONS) return refuse(kind, MAX_DEFINITIONS);
      if (visited.size > MAX_FOLDERS) return refuse('folders', MAX_FOLDERS);
      const file = join(folder, name);
      if (name.endsWith(SUFFIX[kind]) && grouped === isSkill) found.push({ root, file });
      else if (kind !== 'workflows' && depth < MAX_DEPTH && name !== 'node_modules')
        walk(root, file, depth + 1);
    }
  }
  for (const root of roots) {
    for (const path of root.paths?.[kind] ?? [join(root.folder, kind)]) {
      if (path.endsWith(SUFFIX[kind])) found.push({ root, file: path });
      else walk(root, path, 1);
    }
  }
  return found;
}

/** What every definition says of where it is from. */
export const whereFrom = ({
  root,
  file,
}: DefinitionFile): Pick<Skill, 'origin' | 'origin_name' | 'path'> => ({
  origin: root.origin,
  origin_name: root.origin_name,
  path: pathText(file) ?? '',
});

/** By path. An install links or copies its own definitions into the user's folder: the first of a name wins. */
export function byPath<T extends Pick<Skill, 'name' | 'origin' | 'path'>>(
  definitions: T[],
): Record<string, T> {
  const installed = new Set(definitions.filter(({ origin }) => origin === 'mishkan').map(({ name }) => name));
  const kept = definitions.filter(({ origin, name }) => origin !== 'user' || !installed.has(name));
  return Object.fromEntries(kept.map((definition) => [definition.path, definition]));
}
