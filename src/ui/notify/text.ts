import { shortenerOf } from '../../model/short-ids.ts';
import { plainText } from '../../formats/text.ts';
import type { Session } from '../../model/schema/session.ts';
import { toolName } from '../event-text.ts';
import { baseName } from '../format.ts';
import type { SessionEntry } from '../model/view.ts';
import { clip, label } from '../text.ts';

const NAME = 'mishkan-watch';
const MAX_TITLE_CELLS = 60;
const MAX_BODY_CELLS = 140;
/** A semicolon parts the fields of these sequences, and some desktops read the text as markup. */
const LOOKALIKES: Record<string, string> = { ';': ',', '<': '‹', '>': '›', '&': '＆' };

export interface Message {
  title: string;
  body: string;
}

const safeField = (text: string, cells: number): string =>
  clip(label(plainText(text).replace(/[;<>&]/g, (sign) => LOOKALIKES[sign] ?? '')), cells);

function reasonOf({ kind, tool, target }: NonNullable<Session['attention']>): string {
  if (kind === 'permission')
    return `Approve: ${[tool && toolName(tool), target].filter(Boolean).join(' ') || '?'}`;
  if (kind === 'question') return `Question: ${target ?? '?'}`;
  if (kind === 'failed') return `Failed: ${target ?? '?'}`;
  if (kind === 'plan') return 'Wants its plan approved';
  return kind === 'died' ? 'Died in mid-turn' : 'A dialog is open';
}

export function messageOf(entry: SessionEntry, sessionIds: string[]): Message {
  const { attention, repository, project } = entry.session;
  return {
    // Never a label: a notification is kept, and shown on a locked screen.
    title: `${baseName(repository ?? project)} · ${entry.session.title ?? shortenerOf(sessionIds)(entry.id)}`,
    body: attention ? reasonOf(attention) : 'Waits for you',
  };
}

/** The escape sequence with which a terminal of this TERM shows a desktop notification. */
export function notificationSequence(term: string, message: Message): string {
  const title = safeField(message.title, MAX_TITLE_CELLS);
  const body = safeField(message.body, MAX_BODY_CELLS);
  if (term.includes('kitty')) return `\x1b]99;;${title}: ${body}\x1b\\`;
  if (/^(foot|rxvt)/.test(term)) return `\x1b]777;notify;${title};${body}\x1b\\`;
  // OSC 9 that starts with a number is a command in some terminals, so it starts with our name.
  return `\x1b]9;${NAME}: ${title}: ${body}\x1b\\`;
}

export const windowTitle = (inNeed: number): string => (inNeed > 0 ? `(${inNeed}) ${NAME}` : NAME);
