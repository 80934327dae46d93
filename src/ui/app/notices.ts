import type { Link } from '../../protocol/replica.ts';
import { formatElapsed } from '../format.ts';
import type { View } from '../model/view.ts';
import type { MessageContent } from '../page.ts';
import { blank, fit, type Line, line, lineWidth, paragraph, span, tint } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import { widthOf, wrap } from '../text.ts';

const MIN_SIZE: Size = { width: 40, height: 12 };
/** Most connections are made sooner, and loading Ink would delay their first screen. */
const QUIET_START_MS = 800;
const MAX_NOTICE_ROWS = 5;

/** A few sentences in the middle of an empty area. */
export function centred(sentences: string[], { width, height }: Size): Line[] {
  const lines = sentences.flatMap((sentence) => paragraph(sentence, width - 2, { fg: 'dim' }));
  const above = Array.from({ length: Math.max(0, (height - lines.length) >> 1) }, (): Line => []);
  return [...above, ...lines.map((row) => line(blank((width - lineWidth(row)) >> 1), row))];
}

/** Null if the terminal is large enough. */
export function tooSmallMessage({ width, height }: Size): MessageContent | null {
  if (width >= MIN_SIZE.width && height >= MIN_SIZE.height) return null;
  const advice = `Please make it ${MIN_SIZE.width}x${MIN_SIZE.height} or more.`;
  return { sentences: [`Terminal too small (${width}x${height}).`, advice] };
}

/** Shown until the first state arrives. */
export function connectingMessage({ status, error }: Link): MessageContent | null {
  if (performance.now() < QUIET_START_MS) return null;
  const silence = status === 'silent' ? 'It does not answer. Try: mishkan-watchd status' : '';
  return { sentences: ['Connecting to the daemon…', error ?? silence, 'q quits'] };
}

export const banner = (text: string, width: number): Line =>
  tint(fit(span(` ${text}`, { fg: 'warn', bold: true }), width), 'warnTint');

/** A notice may end in a command to copy. So it is wrapped and not cut, and first after its reason. */
export function noticeLines(text: string, width: number): Line[] {
  const clauses = widthOf(text) < width ? [text] : text.replace('run: ', 'run:\n').split('\n');
  return clauses
    .flatMap((clause) => wrap(clause, width - 1))
    .slice(0, MAX_NOTICE_ROWS)
    .map((row) => banner(row, width));
}

/** Says why nothing updates. Null while the daemon answers. */
export function linkWarning({ status, sinceMs, error }: Link, view: View): string | null {
  if (status !== 'lost' && status !== 'silent') return null;
  const what = status === 'lost' ? 'Daemon disconnected, reconnecting' : 'Daemon not responding';
  return `⟳ ${what} (noticed ${formatElapsed(view.nowMs - sinceMs)} ago): ${error ?? 'this is its last picture'}`;
}
