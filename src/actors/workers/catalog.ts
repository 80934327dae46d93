import { basename, join } from 'node:path';
import { parseAgent } from '../../formats/catalog/definitions.ts';
import { parseOrg } from '../../formats/catalog/org.ts';
import { identifier } from '../../formats/text.ts';
import type { DefinitionFolder, Setup } from '../../providers/setup.ts';
import type { Definitions } from '../../model/readings.ts';
import { type Config, installDirs } from '../config.ts';
import { FileCache } from '../../tail/file-cache.ts';
import { setupsOf } from '../providers.ts';
import { sourceActor } from '../source.ts';
import { byPath, findFiles, whereFrom } from '../catalog/definition-files.ts';
import { readSkills } from '../catalog/skills.ts';

const PERIOD_MS = 5000;

function readOrg(files: FileCache, config: Config): Definitions['org'] {
  for (const install of installDirs(config.roots)) {
    const path = join(install, 'org/org.json');
    const org = files.read(path, parseOrg);
    if (!org) continue;
    files.complain(path, org.faults);
    return org.groups;
  }
  return [];
}

function readDefinitions(files: FileCache, config: Config, setups: Setup[], projects: string[]): Definitions {
  const installs = installDirs(config.roots)
    .filter((folder) => folder !== config.roots.claude_dir)
    .map((folder): DefinitionFolder => ({ origin: 'mishkan', origin_name: null, folder }));
  const roots = [...installs, ...setups.flatMap((setup) => setup.definitionFolders(files, projects))];
  const agents = findFiles(files, roots, 'agents').flatMap((found) => {
    const agent = files.read(found.file, parseAgent);
    return agent ? { ...agent, ...whereFrom(found) } : [];
  });
  const workflows = findFiles(files, roots, 'workflows').flatMap((found) => {
    const [workflow] = setups.flatMap((setup) => files.read(found.file, setup.savedWorkflow) ?? []);
    const name = workflow?.name ?? identifier(basename(found.file, '.js'));
    return workflow && name ? { ...workflow, name, ...whereFrom(found) } : [];
  });
  return {
    org: readOrg(files, config),
    agents: byPath(agents),
    skills: readSkills(files, roots),
    workflows: byPath(workflows),
  };
}

/** Reads what is defined and not what happens: the org chart, agents, skills and saved workflows. */
export default sourceActor(async ({ config, sender, pollEvery }) => {
  const setups = await setupsOf(config);
  // The file that counts skills' uses is rewritten all the time, which must not cost a walk of the folders.
  const files = new FileCache();
  const counts = new FileCache();
  let projects: string[] = [];

  function read(force: boolean): void {
    if (force || files.changed()) {
      const definitions = files.pass(() => readDefinitions(files, config, setups, projects));
      sender.publish('definitions', definitions);
    }
    if (force || counts.changed()) {
      const usages = counts.pass(() => setups.map((setup) => setup.skillUsage(counts)));
      sender.publish('skillUsage', usages.some(Boolean) ? Object.assign({}, ...usages) : null);
    }
    sender.report([...counts.problems, ...files.problems]);
  }
  pollEvery(PERIOD_MS, () => read(false));
  return (assignment) => {
    projects = assignment.projects;
    read(true);
  };
});
