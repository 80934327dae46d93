import { createContext, Script } from 'node:vm';
import { summary } from '../../formats/text.ts';
import type { PanePattern, PaneReading } from '../../status/evidence.ts';
import { unwrapped } from '../../status/wrapped.ts';
import type { ListedPane } from '../../terminals/tmux/index.ts';

/** A match may begin this many lines from the end of the screen, and has to end within the second number. */
const SEARCHED_LINES = 40;
const LAST_LINES = 10;
/** A pattern that misses the first is tried again, as the machine may only have been busy. */
const DEADLINES_MS = [50, 400];
/** A pane is changing until it has been still for this long. */
const STILL_MS = 4000;

// Only a script can be interrupted. This one is fixed, and a pattern is its data.
const LAST_MATCH = new Script('[...text.matchAll(pattern)].at(-1)');
let scope: object | undefined;

/** Null if the pattern is too slow. */
function lastMatch(source: string, text: string): RegExpExecArray | undefined | null {
  scope = Object.assign(scope ?? createContext(), { text, pattern: new RegExp(source, 'gm') });
  for (const timeout of DEADLINES_MS) {
    try {
      return LAST_MATCH.runInContext(scope, { timeout });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') return null;
    }
  }
  return null;
}

/** A spinner or a countdown on its line does not make a question a new one. */
const wordsOf = ({ call }: PaneReading): string | undefined => call?.replace(/\d+s\b|[^\p{L}\d]/gu, '');

interface Match {
  shows: PanePattern['shows'];
  groups: Partial<Record<string, string>>;
  /** How many lines follow the one on which it ends. */
  linesBelow: number;
}

/** Reads the pane of an agent that has no other evidence: by its entry's patterns, and by whether it changes. */
export class PatternReader {
  private text: string | undefined;
  private changedMs = -Infinity;
  private last: PaneReading | undefined;
  /** A prompt on the last line is a question of the kind that stays in sight once it is answered. */
  private askedOnLastLine = false;

  constructor(
    private readonly patterns: PanePattern[],
    /** The sources of the patterns that are no longer tried. */
    private readonly stopped: Set<string>,
  ) {}

  read(screen: string, { isAlone, activityMs, terminal }: ListedPane, nowMs: number): PaneReading {
    // tmux knows only when a whole window last had output.
    const outputMs = isAlone ? activityMs : null;
    const lines = screen.split('\n').flatMap((line) => line.trimEnd() || []);
    const text = lines.join('\n');
    const isFirst = this.text === undefined;
    // One change may be a key or a clock. Work changes a pane again and again.
    const isChanging = isFirst || (text !== this.text && nowMs - this.changedMs < STILL_MS);
    if (text !== this.text) this.changedMs = isFirst ? (outputMs ?? -Infinity) : nowMs;
    this.text = text;

    const { last } = this;
    const now = this.byPatterns(lines.slice(-SEARCHED_LINES), terminal.cols ?? 0);
    if (last?.kind === 'question' && now.kind === 'question' && wordsOf(last) === wordsOf(now)) return last;
    const isSame = last?.shows === now.shows && last.call === now.call;
    now.sinceMs = isSame ? last.sinceMs : isFirst ? (outputMs ?? nowMs) : nowMs;
    if (now.shows === 'silent') {
      // Rounded, so that a busy pane does not make a message of every capture.
      const untilMs = Math.ceil((this.changedMs + STILL_MS) / 1000) * 1000;
      const isNew = isChanging && untilMs > nowMs;
      if (isNew && (last?.changesUntilMs ?? 0) < nowMs) now.sinceMs = Math.min(nowMs, this.changedMs);
      now.changesUntilMs = isNew ? untilMs : last?.changesUntilMs;
    }
    return (this.last = now);
  }

  private byPatterns(lines: string[], columns: number): PaneReading {
    const all = this.matches(lines);
    const prompts = all.filter(({ shows }) => shows === 'waiting');
    this.askedOnLastLine = prompts.some(({ linesBelow }) => linesBelow === 0 || this.askedOnLastLine);
    const [match] = all
      .filter(({ shows, linesBelow }) => shows !== 'waiting' || linesBelow === 0 || !this.askedOnLastLine)
      .sort((a, b) => a.linesBelow - b.linesBelow);
    if (match?.shows !== 'waiting') return { shows: match?.shows ?? 'silent' };
    const { call, tool } = match.groups;
    if (call)
      return { shows: 'prompt', kind: 'permission', call: unwrapped(call, columns), tool: summary(tool) };
    // A line is masked together with the full ones above it, of which it may be the rest.
    const upTo = lines.slice(0, lines.length - match.linesBelow);
    const first = upTo.slice(0, -1).findLastIndex(({ length }) => length < columns - 1) + 1;
    return { shows: 'prompt', kind: 'question', call: unwrapped(upTo.slice(first).join('\n'), columns) };
  }

  private matches(lines: string[]): Match[] {
    const text = lines.join('\n');
    return this.patterns.flatMap(({ shows, source }) => {
      const found = this.stopped.has(source) ? undefined : lastMatch(source, text);
      if (found === null) this.stopped.add(source);
      if (!found) return [];
      const linesBelow = text.slice(found.index + found[0].length).split('\n').length - 1;
      return linesBelow < LAST_LINES ? { shows, groups: found.groups ?? {}, linesBelow } : [];
    });
  }
}
