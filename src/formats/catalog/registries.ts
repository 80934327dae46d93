import type { SkillUse } from '../../state/polled/readings.ts';
import type { Skill } from '../../state/schema/catalog.ts';
import { amount, BadRecord, list, object, parseObject, string, time } from '../json.ts';
import { identifier, pathText, summary } from '../text.ts';
import { MAX_TRIGGERS, prose } from './prose.ts';

const ORIGINS = ['mishkan', 'user', 'plugin', 'project'] as const;

export type IndexedSkill = Pick<Skill, 'name' | 'path' | 'origin' | 'description' | 'category' | 'triggers'>;

/** MISHKAN's skill index: `{entries: […]}`, or the bare list. */
export function parseSkillIndex(text: string): IndexedSkill[] {
  const { entries } = parseObject(text.trimStart().startsWith('[') ? `{"entries":${text}}` : text);
  if (!Array.isArray(entries)) throw new BadRecord('has no list of entries');
  return entries.map(object).flatMap((entry) => {
    const [name, path] = [identifier(entry.name), pathText(entry.source_path)];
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

/** Claude Code's own count of each skill's uses, from `.claude.json`. */
export function parseSkillUsage(text: string): Record<string, SkillUse> {
  const usage: Record<string, SkillUse> = {};
  for (const [key, value] of Object.entries(object(parseObject(text).skillUsage))) {
    const { usageCount, lastUsedAt } = object(value);
    const [name, count, ms] = [identifier(key), amount(usageCount), time(lastUsedAt)];
    if (name && count !== null)
      usage[name] = { count, last_used_at: ms === null ? null : new Date(ms).toISOString() };
  }
  return usage;
}

export interface Plugin {
  /** `name@marketplace` */
  id: string;
  name: string;
  folder: string;
}

/** `installed_plugins.json`, which holds one install of each plugin in version 1 and a list in version 2. */
export function parseInstalledPlugins(text: string): Plugin[] {
  return Object.entries(object(parseObject(text).plugins)).flatMap(([id, value]) => {
    const installs = [value].flat().map(object);
    const install = installs.find(({ scope }) => scope === 'user') ?? installs.at(-1);
    const [name, folder] = [identifier(id.split('@')[0]), string(install?.installPath)];
    return name && folder ? [{ id, name, folder }] : [];
  });
}

/** The ids of the plugins that `settings.json` switches off. */
export const parseDisabledPlugins = (text: string): string[] =>
  Object.entries(object(parseObject(text).enabledPlugins)).flatMap(([id, on]) => (on === false ? [id] : []));
