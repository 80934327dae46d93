import { dirname, join, resolve } from 'node:path';
import { prose } from '../../formats/catalog/prose.ts';
import { amount, object, parseObject, string, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import { isoOrNull } from '../../model/events.ts';
import type { SkillUse } from '../../model/readings.ts';
import type { FileCache } from '../../tail/file-cache.ts';
import { stampOf } from '../../tail/stamp.ts';
import type { DefinitionFolder, Setup } from '../setup.ts';
import type { ClaudePaths } from './layout.ts';
import { configuredServers, MAX_USER_CONFIG_BYTES } from './mcp-config.ts';
import { metaOf } from './workflow-script.ts';
import { phaseTitles } from './workflow.ts';

/** Claude Code's own stock of plugins, which holds those that are not installed too. */
const PLUGIN_STOCK = ['cache', 'data', 'marketplaces', 'repos'];

/** Claude Code's own count of each skill's uses, from `.claude.json`. */
export function parseSkillUsage(text: string): Record<string, SkillUse> {
  const usage: Record<string, SkillUse> = {};
  for (const [key, value] of Object.entries(object(parseObject(text).skillUsage))) {
    const { usageCount, lastUsedAt } = object(value);
    const name = identifier(key);
    const count = amount(usageCount);
    if (name && count !== null) usage[name] = { count, last_used_at: isoOrNull(time(lastUsedAt)) };
  }
  return usage;
}

/** `installed_plugins.json`, which holds one install of each `name@marketplace` in version 1 and a list in version 2. */
export function parseInstalledPlugins(text: string): { id: string; name: string; folder: string }[] {
  return Object.entries(object(parseObject(text).plugins)).flatMap(([id, value]) => {
    const installs = [value].flat().map(object);
    const install = installs.find(({ scope }) => scope === 'user') ?? installs.at(-1);
    const name = identifier(id.split('@')[0]);
    const folder = string(install?.installPath);
    return name && folder ? [{ id, name, folder }] : [];
  });
}

/** The ids of the plugins that `settings.json` switches off. */
export const parseDisabledPlugins = (text: string): string[] =>
  Object.entries(object(parseObject(text).enabledPlugins)).flatMap(([id, on]) => (on === false ? [id] : []));

export const parseSavedWorkflow: Setup['savedWorkflow'] = (script) => {
  const { name, description, whenToUse, phases } = metaOf(script);
  const texts = { description: prose(description), when_to_use: prose(whenToUse) };
  return { name: summary(name), ...texts, phases: phaseTitles(phases) };
};

/** The paths that a plugin's manifest declares, inside the plugin. `skills` adds to its usual folder, and the others replace theirs. */
function declaredPaths(files: FileCache, folder: string): DefinitionFolder['paths'] {
  const manifest = files.read(join(folder, '.claude-plugin/plugin.json'), parseObject) ?? {};
  const kinds = (['agents', 'skills', 'commands', 'workflows'] as const).flatMap((kind) => {
    const declared = [manifest[kind]]
      .flat()
      .flatMap((path) => (typeof path === 'string' ? resolve(folder, path) : []));
    const inside = declared.filter((path) => `${path}/`.startsWith(`${folder}/`));
    return inside.length > 0 ? [[kind, kind === 'skills' ? [join(folder, kind), ...inside] : inside]] : [];
  });
  return Object.fromEntries(kinds);
}

/** A session's own folder and, in a repository, each one above it up to that repository's root. */
function foldersUpFrom(project: string): string[] {
  const folders: string[] = [];
  for (let folder = project; folder !== dirname(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (stampOf(join(folder, '.git')) !== null) return folders;
  }
  return [project];
}

function plugins(files: FileCache, claudeDir: string): DefinitionFolder[] {
  const root = join(claudeDir, 'plugins');
  const installed = files.read(join(root, 'installed_plugins.json'), parseInstalledPlugins) ?? [];
  const off =
    installed.length > 0 ? files.read(join(claudeDir, 'settings.json'), parseDisabledPlugins) : null;
  const copied = (files.list(root)?.names ?? [])
    .filter((name) => !PLUGIN_STOCK.includes(name) && !name.endsWith('.json'))
    .map((name) => ({ name, folder: name }));
  return [...installed.filter(({ id }) => !off?.includes(id)), ...copied].map(({ name, folder }) => ({
    origin: 'plugin',
    origin_name: pathText(name),
    folder: resolve(root, folder),
    paths: declaredPaths(files, resolve(root, folder)),
  }));
}

export const setupOf = (paths: ClaudePaths): Setup => ({
  definitionFolders: (files, projects) => [
    { origin: 'user', origin_name: null, folder: paths.root },
    ...plugins(files, paths.root),
    ...[...new Set(projects.flatMap(foldersUpFrom))].map((path) => ({
      origin: 'project' as const,
      origin_name: path,
      folder: join(path, '.claude'),
    })),
  ],
  savedWorkflow: parseSavedWorkflow,
  skillUsage: (files) => files.read(paths.userConfig, parseSkillUsage, MAX_USER_CONFIG_BYTES),
  mcpServers: (files, projects) => configuredServers(files, paths, projects),
});
