import type { Skill } from '../../model/schema/catalog.ts';
import { BadRecord, list, object, parseObject } from '../json.ts';
import { identifier, pathText, summary } from '../text.ts';
import { MAX_TRIGGERS, prose } from './prose.ts';

const ORIGINS = ['mishkan', 'user', 'plugin', 'project'] as const;

export type IndexedSkill = Pick<Skill, 'name' | 'path' | 'origin' | 'description' | 'category' | 'triggers'>;

/** MISHKAN's skill index: `{entries: […]}`, or the bare list. */
export function parseSkillIndex(text: string): IndexedSkill[] {
  const { entries } = parseObject(text.trimStart().startsWith('[') ? `{"entries":${text}}` : text);
  if (!Array.isArray(entries)) throw new BadRecord('has no list of entries');
  return entries.map(object).flatMap((entry) => {
    const name = identifier(entry.name);
    const path = pathText(entry.source_path);
    if (!name || !path) return [];
    return {
      name,
      path,
      origin: ORIGINS.find((origin) => origin === entry.origin) ?? 'mishkan',
      description: prose(entry.description),
      category: identifier(entry.category),
      triggers: list(entry.triggers)
        .slice(0, MAX_TRIGGERS)
        .flatMap((trigger) => summary(trigger) ?? []),
    };
  });
}
