import { join, resolve } from 'node:path';
import type { Provider } from '../provider.ts';
import { rootsIn } from '../roots.ts';
import type { ClaudePaths } from './layout.ts';
import { eachRoot } from './roots.ts';
import { screen } from './screen.ts';
import { statusLineOf } from './status-line.ts';

const NO_ROOT = 'Run Claude Code once, or set CLAUDE_CONFIG_DIR to its folder';
const NO_PROJECTS = 'Start a Claude Code session, or give --projects-dir';
const NO_REGISTRY = 'Start Claude Code. If it makes none, update it: busy and idle are guessed until then';

export const claude = {
  id: 'claude',
  name: 'Claude Code',
  variable: 'CLAUDE_CONFIG_DIR',
  locate(home, { CLAUDE_CONFIG_DIR: moved, CLAUDE_CODE_TMPDIR: temp }, { projectsDir }) {
    const [root = resolve(home, '.claude'), ...others] = moved ? rootsIn(moved) : [];
    const projects = resolve(projectsDir ?? join(root, 'projects'));
    return {
      root,
      projects,
      userConfig: join(moved ? root : home, '.claude.json'),
      temp: resolve(temp || '/tmp'),
      otherRoots: JSON.stringify(others),
    };
  },
  eachRoot,
  checks: ({ root, projects }) => [
    { name: 'claude_dir', path: root, needed: true, remedy: NO_ROOT },
    { name: 'projects_dir', path: projects, needed: true, remedy: NO_PROJECTS },
    { name: 'pid_registry', path: join(root, 'sessions'), needed: false, remedy: NO_REGISTRY },
  ],
  finder: async (paths, lister) => new (await import('./finder.ts')).Finder(paths, lister),
  stores: {
    transcript: async () => (await import('./transcript.ts')).transcript,
    agent_meta: async () => (await import('./side-files.ts')).agentMeta,
    title: async () => (await import('./side-files.ts')).title,
    task: async () => (await import('./side-files.ts')).task,
    side_requests: async () => (await import('./side-files.ts')).modelCalls,
    journal: async () => (await import('./workflow.ts')).journal,
    run_summary: async () => (await import('./workflow.ts')).runSummary,
    run_script: async () => (await import('./workflow-script.ts')).runScript,
  },
  resumeArgs: (session) => ['claude', '--resume', session],
  resumeElsewhereArgs: (session) => ['claude', '--resume', session],
  screen,
  hooks: {
    settingsPath: ({ root }) => join(root, 'settings.json'),
    payloads: () => import('./hook-payload.ts'),
    unknown: async (paths) => (await import('./known-hooks.ts')).unknownHooks(paths),
    statusLineOf,
  },
  detail: async (paths, index) => (await import('./detail.ts')).detailReader(paths, index),
  setup: async (paths) => (await import('./setup.ts')).setupOf(paths),
} satisfies Provider<ClaudePaths>;
