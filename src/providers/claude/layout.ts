import type { FileKind, FileRole } from '../../model/files.ts';
import { identifier } from '../../formats/text.ts';

export type ClaudePaths = {
  root: string;
  projects: string;
  /** `.claude.json`, which lies inside the root only if CLAUDE_CONFIG_DIR is set. */
  userConfig: string;
  temp: string;
  /** The further folders that CLAUDE_CONFIG_DIR lists, as JSON. */
  otherRoots: string;
};

const RUN = String.raw`(?:workflows/(?<run>[^/]+)/)`;

/** Paths below a session's folder. */
const PATTERNS: [FileKind, RegExp][] = [
  ['transcript', new RegExp(String.raw`^subagents/${RUN}?(?:[^/]+/)*agent-(?<agent>[^/]+)\.jsonl$`)],
  ['agent_meta', new RegExp(String.raw`^subagents/${RUN}?(?:[^/]+/)*agent-(?<agent>[^/]+)\.meta\.json$`)],
  ['journal', new RegExp(String.raw`^subagents/${RUN}journal\.jsonl$`)],
  ['side_requests', /^subagents\/model-calls\/calls\.jsonl\.record$/],
  ['run_summary', /^workflows\/(?<run>[^/]+)\.json$/],
  ['run_script', /^workflows\/scripts\/(?:[^/]*-)?(?<run>wf_[^/]+)\.js$/],
  ['title', /^custom-title\.json$/],
];

/** The session that an entry of a project's folder belongs to: its transcript, or its folder. */
export const sessionOfEntry = (name: string): string => name.replace(/\.jsonl$/, '');

export function role(kind: FileKind, session: string, agent?: unknown, run?: unknown): FileRole {
  return { provider: 'claude', kind, session, agent: identifier(agent), run: identifier(run) };
}

/** What a file is, from its path below its project's folder. */
export function roleOf(relativePath: string): FileRole | null {
  const [entry = '', ...rest] = relativePath.split('/');
  const session = identifier(sessionOfEntry(entry));
  if (!session) return null;
  if (rest.length === 0) return entry.endsWith('.jsonl') ? role('transcript', session) : null;
  const below = rest.join('/');
  for (const [kind, pattern] of PATTERNS) {
    const match = pattern.exec(below);
    if (match) return role(kind, session, match.groups?.agent, match.groups?.run);
  }
  return null;
}

/** The folder in which a session that starts in `cwd` is likely kept. It cannot be turned back into a path. */
export const projectFolderOf = (cwd: string): string => cwd.replace(/[^a-zA-Z0-9]/g, '-');
