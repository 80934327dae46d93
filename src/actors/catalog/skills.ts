import { basename, dirname, join } from 'node:path';
import { decisionsNaming, parseDecisions } from '../../formats/catalog/decisions.ts';
import { parseSkill } from '../../formats/catalog/definitions.ts';
import { parseSkillIndex } from '../../formats/catalog/registries.ts';
import { identifier } from '../../formats/text.ts';
import type { DefinitionFolder } from '../../providers/setup.ts';
import type { SkillReading } from '../../model/readings.ts';
import { type FileCache, MIB } from '../../tail/file-cache.ts';
import { byPath, findFiles, MAX_DEFINITIONS, whereFrom } from './definition-files.ts';

const MAX_DECISIONS_PER_SKILL = 20;
const DECISION_LOG = 'design/MISHKAN_decisions.md';

type Bare = Omit<SkillReading, 'decisions'>;

function scanned(files: FileCache, roots: DefinitionFolder[]): Bare[] {
  // A command is a skill in one file, which needs no front matter.
  const commands = new Set(findFiles(files, roots, 'commands'));
  return [...findFiles(files, roots, 'skills'), ...commands].flatMap((found) => {
    const { root, file } = found;
    const inFolder = basename(file) === 'SKILL.md';
    const skill = files.read(file, parseSkill);
    if (!skill || (!inFolder && !skill.hasFrontMatter && !commands.has(found))) return [];
    const stem = identifier(inFolder ? basename(dirname(file)) : basename(file, '.md')) ?? '?';
    const { description, category, triggers } = skill;
    const name = skill.name ?? stem;
    const prefix = root.origin === 'plugin' ? `${root.origin_name}:` : '';
    const invokedAs = [...new Set([prefix + name, prefix + stem])];
    return { name, description, ...whereFrom(found), category, triggers, invokedAs };
  });
}

/** An install's index adds categories, triggers and skills from elsewhere. Where we can see the files, they decide. */
function withIndex(files: FileCache, roots: DefinitionFolder[], skills: Bare[]): Bare[] {
  const indexed = roots
    .filter(({ origin }) => origin === 'mishkan')
    .flatMap(({ folder }) => files.read(join(folder, 'skill-discovery/index.json'), parseSkillIndex) ?? []);
  const entries = new Map(indexed.map((entry) => [entry.path, entry]));
  const names = new Set(skills.map(({ name }) => name));
  const searched = roots.map(({ folder }) => join(folder, 'skills')).filter((folder) => files.list(folder));
  const others = indexed.filter(
    ({ name, path }) => !names.has(name) && !searched.some((folder) => path.startsWith(`${folder}/`)),
  );
  return [
    ...skills.map((skill) => {
      const entry = entries.get(skill.path);
      const triggers = entry?.triggers.length ? entry.triggers : skill.triggers;
      return { ...skill, category: skill.category ?? entry?.category ?? null, triggers };
    }),
    ...others.map((entry) => ({ ...entry, origin_name: null, invokedAs: [entry.name] })),
  ].slice(0, MAX_DEFINITIONS);
}

export function readSkills(files: FileCache, roots: DefinitionFolder[]): Record<string, SkillReading> {
  const skills = withIndex(files, roots, scanned(files, roots));
  if (skills.length === 0) return {};
  const logs = roots.flatMap(({ origin, folder }) =>
    origin === 'mishkan'
      ? join(folder, DECISION_LOG)
      : origin === 'project'
        ? join(folder, '../docs', DECISION_LOG)
        : [],
  );
  // The same log may be in an install, in its repository and in each of that one's worktrees.
  const all = logs.flatMap((log) => files.read(log, parseDecisions, MIB) ?? []);
  const decisions = [
    ...new Map(all.map((decision) => [`${decision.id} ${decision.title}`, decision])).values(),
  ];
  return byPath(
    skills.map((skill) => ({
      ...skill,
      decisions: decisionsNaming(skill.name, decisions).slice(0, MAX_DECISIONS_PER_SKILL),
    })),
  );
}
