import { summary } from '../formats/text.ts';
import type { PaneReading, WaitKind } from './evidence.ts';
import { unwrapped } from './wrapped.ts';

/** Nothing that a client draws below its prompt is longer than this. */
const MAX_SCREEN_CHARS = 20_000;

export interface ScreenRule {
  /** `busy` and `idle` say that no prompt is open. `input` says only that, for a box that is there in both. */
  shows: WaitKind | 'busy' | 'idle' | 'input';
  /**
   * It is tried on the pane's lines, without empty ones and without spaces at their ends. It has to reach the end of
   * the screen, since the same words in a reply or a diff are no prompt. Its groups `call` and `tool` name what is asked.
   */
  pattern: RegExp;
  /** The tool's name in the records, where the screen has another for it. */
  tool?: string;
}

/** How a product's terminal looks. */
export interface ScreenRules {
  /** What its title holds while it waits for the user. */
  waitingTitle?: string;
  /** A title of its own. The group `name` is the session that it shows. */
  sessionTitle?: RegExp;
  /** What it draws beside the conversation. That is taken off each line before the rules are tried. */
  aside?: RegExp;
  /** The first that matches counts. */
  rules: ScreenRule[];
}

/** All that leaves the actor that has read a screen. `before` is the last reading since the session's records changed. */
export function readScreen(
  { waitingTitle, aside, rules }: ScreenRules,
  { title, text }: { title: string; text: string },
  before: PaneReading | undefined,
): PaneReading {
  const lines = text
    .split('\n')
    .flatMap((line) => (aside ? line.trimEnd().replace(aside, '') : line).trimEnd() || []);
  const screen = lines.join('\n').slice(-MAX_SCREEN_CHARS);
  for (const { shows, pattern, tool } of rules) {
    const match = pattern.exec(screen);
    if (!match) continue;
    if (shows === 'busy' || shows === 'idle' || shows === 'input') return { shows };
    return {
      shows: 'prompt',
      kind: shows,
      call: unwrapped(match.groups?.call, Math.max(...lines.map(({ length }) => length))),
      tool: tool ?? summary(match.groups?.tool),
    };
  }
  if (waitingTitle && title.includes(waitingTitle)) return { shows: 'prompt' };
  return { shows: before?.shows === 'prompt' || before?.shows === 'answered' ? 'answered' : 'silent' };
}
