import type { FileKind, FileRole } from '../../state/files.ts';
import { identifier } from '../text.ts';

const RUN = String.raw`(?:workflows/(?<run>[^/]+)/)`;

/** Paths below a session's folder. */
const PATTERNS: [FileKind, RegExp][] = [
  ['transcript', new RegExp(String.raw`^subagents/${RUN}?(?:[^/]+/)*agent-(?<agent>[^/]+)\.jsonl$`)],
  ['agent_meta', new RegExp(String.raw`^subagents/${RUN}?(?:[^/]+/)*agent-(?<agent>[^/]+)\.meta\.json$`)],
  ['journal', new RegExp(String.raw`^subagents/${RUN}journal\.jsonl$`)],
  ['model_calls', /^subagents\/model-calls\/calls\.jsonl\.record$/],
  ['run_summary', /^workflows\/(?<run>[^/]+)\.json$/],
  ['run_script', /^workflows\/scripts\/(?:[^/]*-)?(?<run>wf_[^/]+)\.js$/],
  ['title', /^custom-title\.json$/],
];

/** The session that an entry of a project's folder belongs to: its transcript, or its folder. */
export const sessionOfEntry = (name: string): string => name.replace(/\.jsonl$/, '');

/** The agent whose transcript an entry of a project's folder is, as old clients kept them. */
export const strayAgentOf = (name: string): string | null =>
  identifier(/^agent-(.+)\.jsonl$/.exec(name)?.[1]);

/** What a file is, from its path below its project's folder. */
export function roleOf(relativePath: string): FileRole | null {
  const [entry = '', ...rest] = relativePath.split('/');
  const session = identifier(sessionOfEntry(entry));
  if (!session) return null;
  if (rest.length === 0) {
    return entry.endsWith('.jsonl') ? { kind: 'transcript', session, agent: null, run: null } : null;
  }
  const below = rest.join('/');
  for (const [kind, pattern] of PATTERNS) {
    const match = pattern.exec(below);
    if (match)
      return { kind, session, agent: identifier(match.groups?.agent), run: identifier(match.groups?.run) };
  }
  return null;
}

/** The folder in which a session that starts in `cwd` is likely kept. It cannot be turned back into a path. */
export const projectFolderOf = (cwd: string): string => cwd.replace(/[^a-zA-Z0-9]/g, '-');
