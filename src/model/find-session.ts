import type { Session } from './schema/session.ts';

const MAX_CANDIDATES = 10;

const listOf = (lines: string[]): string =>
  [...lines.slice(0, MAX_CANDIDATES), ...(lines.length > MAX_CANDIDATES ? ['…'] : [])]
    .map((line) => `\n  ${line}`)
    .join('');

export const ambiguity = (wanted: string, candidates: string[]): string =>
  `"${wanted}" is ambiguous: it starts ${candidates.length} ids${listOf(candidates)}`;

/** The session with this id, or the only one whose id starts so; else why there is none, with the candidates. */
export function findSession(
  sessions: Record<string, Session>,
  wanted: string,
): [id: string, session: Session] | string {
  const all = Object.entries(sessions);
  const matches = all.filter(([id]) => wanted !== '' && id.startsWith(wanted));
  const found = matches.length === 1 ? matches[0] : matches.find(([id]) => id === wanted);
  if (found) return found;
  const candidates = matches.length > 0 ? matches : all.filter(([, { status }]) => status !== 'ended');
  const lines = candidates.map(([id, { title, project }]) => `${id}  ${title ?? project ?? ''}`.trimEnd());
  if (matches.length > 0) return ambiguity(wanted, lines);
  return `no session has the id "${wanted}"${lines.length > 0 ? `; these are open:${listOf(lines)}` : ''}`;
}
