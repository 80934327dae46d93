import { splitKey } from './far.ts';
import type { Session } from './schema/session.ts';

const MAX_CANDIDATES = 10;

const listOf = (lines: string[]): string =>
  [...lines.slice(0, MAX_CANDIDATES), ...(lines.length > MAX_CANDIDATES ? ['…'] : [])]
    .map((line) => `\n  ${line}`)
    .join('');

export const ambiguity = (wanted: string, candidates: string[]): string =>
  `"${wanted}" is ambiguous: it fits ${candidates.length} sessions${listOf(candidates)}`;

type Titled = Pick<Session, 'title'>;

const folded = (title: string): string => title.normalize().trim().replace(/\s+/g, ' ').toLowerCase();

/**
 * The session with this id; failing that, those whose id starts so; failing that, those with this title in any case.
 * Each may be followed by @HOST.
 */
export function sessionsNamed<T extends Titled>(sessions: Record<string, T>, wanted: string): [string, T][] {
  const waysAmong = (entries: [string, T][], name: string): [string, T][][] =>
    name.trim() === ''
      ? []
      : [
          entries.filter(([key]) => key === name),
          entries.filter(([key]) => splitKey(key)?.id === name),
          entries.filter(([key]) => key.startsWith(name)),
          entries.filter(([, { title }]) => title !== null && folded(title) === folded(name)),
        ];
  const all = Object.entries(sessions);
  const far = splitKey(wanted);
  const onHost = all.filter(([key]) => splitKey(key)?.host === far?.host);
  const ways = [...waysAmong(all, wanted), ...waysAmong(onHost, far?.id ?? '')];
  return ways.find((matches) => matches.length > 0) ?? [];
}

/** The one session that an id, a prefix or a title names; else why there is none, with the candidates. */
export function findSession(
  sessions: Record<string, Session>,
  wanted: string,
): [id: string, session: Session] | string {
  const matches = sessionsNamed(sessions, wanted);
  const [found, another] = matches;
  if (found && !another) return found;
  const candidates = found
    ? matches
    : Object.entries(sessions).filter(([, { status }]) => status !== 'ended');
  const lines = candidates.map(([id, { title, project }]) => `${id}  ${title ?? project ?? ''}`.trimEnd());
  if (found) return ambiguity(wanted, lines);
  const open = lines.length > 0 ? `; these are open:${listOf(lines)}` : '';
  return `no session has the id "${wanted}", or that title${open}`;
}
