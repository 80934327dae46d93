import { shortenerOf } from '../../model/short-ids.ts';
import { plainText } from '../../formats/text.ts';
import type { Notification, OccasionReport } from '../../model/schema/notification.ts';
import { toolName } from '../event-text.ts';
import { projectName } from '../model/projects.ts';
import { lineText } from '../paint/line.ts';
import { leftBehind } from '../tabs/live/left-behind.ts';
import { clip, label } from '../text.ts';
import type { Occasion } from './occasions.ts';

export const NAME = 'mishkan-watch';
const MAX_TITLE_CELLS = 60;
const MAX_BODY_CELLS = 140;
const MAX_NAMED_IN_STORM = 4;
/** A semicolon parts the fields of these sequences, and some desktops read the text as markup. */
const LOOKALIKES: Record<string, string> = { ';': ',', '<': '‹', '>': '›', '&': '＆' };

export type Message = Pick<Notification, 'title' | 'body'>;

const safeField = (text: string, cells: number): string =>
  clip(label(plainText(text).replace(/[;<>&]/g, (sign) => LOOKALIKES[sign] ?? '')), cells);

function endOfTurn({ session }: Occasion): string {
  const { asks, pending } = session.outcome;
  const what = asks ? 'Asks you something' : pending > 0 ? `Turn over, ${pending} pending` : 'Done';
  return [what, ...leftBehind(session).map(lineText)].join(' · ');
}

function reasonOf(occasion: Occasion): string {
  const { kind } = occasion;
  const { tool, target } = occasion.session.attention ?? {};
  if (kind === 'done') return endOfTurn(occasion);
  if (kind === 'permission')
    return `Approve: ${[tool && toolName(tool), target].filter(Boolean).join(' ') || '?'}`;
  if (kind === 'question') return `Question: ${target ?? '?'}`;
  if (kind === 'failed') return `Failed: ${target ?? '?'}`;
  if (kind === 'plan') return 'Wants its plan approved';
  return kind === 'died' ? 'Died in mid-turn' : 'A dialog is open';
}

export function reportOf(occasion: Occasion, sessionIds: string[]): OccasionReport {
  const { id, kind, since, session } = occasion;
  const { host, provider, project, outcome } = session;
  // Never a label: a notification is kept, and shown on a locked screen.
  const title = `${projectName(session)} · ${session.title ?? shortenerOf(sessionIds)(id)}`;
  return { title, body: reasonOf(occasion), kind, since, session: id, host, provider, project, outcome };
}

export function notificationOf(first: OccasionReport, others: OccasionReport[]): Notification {
  if (others.length === 0) return { ...first, others };
  const all = [first, ...others];
  const named = all.slice(0, MAX_NAMED_IN_STORM).map(({ title, body }) => `${title}: ${body}`);
  const rest = all.length > named.length ? [`${all.length - named.length} more`] : [];
  return { ...first, title: `${all.length} sessions`, body: [...named, ...rest].join(' | '), others };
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
