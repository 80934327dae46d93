// Which parts of a text are inside quotes. In `grep "password=" a && rm "b"`, what follows `password=` is not.

/** For each character: whether it is certainly quoted, and if so whether a shell would still expand `$NAME` there. */
export const QUOTING = { unknown: 0, expanding: 1, literal: 2 } as const;

export interface Quotes {
  /** From the place of each quote that certainly opens a string to the place of the one that closes it. */
  closers: Map<number, number>;
  quoting: Uint8Array;
}

interface OpenQuote {
  mark: string;
  at: number;
}

/** Programs that run a quoted text as a command, so that its outer quotes do not make it inert. */
const RUNS_TEXT =
  /(?<![\w.-])(?:eval|ssh|su|watch|trap|alias|parallel|tmux|screen|pwsh|(?:ba|z|da|k|fi)?sh)(?![\w.-])/;
/** An escape, a plain substitution, or a character that may change what quotes mean. */
const TOKEN = /\\[^]|\$\([\w ./~+%=:-]{0,200}\)|\$\{\w{1,100}\}|\$[({[']|["'`\n⏎]/g;
const APOSTROPHE = /^[a-z]{2}'[a-z]$/i;

/**
 * Follows two levels of quotes, as in `-d '{"a": "b"}'`. A command is followed only up to the first thing that would take
 * a shell to understand, and nothing after it is certain. Any other text starts afresh on each line.
 * With `isRun`, the outer quotes may hold a command, and are not reported.
 */
export function quotesOf(
  text: string,
  isCommand: boolean,
  isRun = isCommand && RUNS_TEXT.test(text),
): Quotes {
  const quotes: Quotes = { closers: new Map(), quoting: new Uint8Array(text.length) };
  let outer = null as OpenQuote | null;
  let inner = null as OpenQuote | null;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const isLiteral = outer?.mark === "'";
    // Between a shell's single quotes, a backslash escapes nothing.
    const mark = token.endsWith("'") && (isCommand ? isLiteral : token === "$'") ? "'" : token;
    const at = index + token.length - mark.length;
    if (mark === '\n' || mark === '⏎') {
      if (isCommand && outer) break;
      outer = inner = null;
    } else if (mark === outer?.mark) {
      if (!isRun) {
        quotes.closers.set(outer.at, at);
        quotes.quoting.fill(isLiteral ? QUOTING.literal : QUOTING.expanding, outer.at + 1, at);
      }
      outer = inner = null;
    } else if (/^(?:["']|\\")$/.test(mark) || (mark === '`' && !isCommand)) {
      if (!isCommand && APOSTROPHE.test(text.slice(at - 2, at + 2)) && inner?.mark !== mark) continue;
      if (inner?.mark === mark) {
        quotes.closers.set(inner.at, at);
        inner = null;
      } else if (outer) inner ??= { mark, at };
      else if (mark !== '\\"') outer = { mark, at };
    } else if (isCommand && !isLiteral && /^(?:`|\$[({['])$/.test(mark) && (outer || mark !== '$(')) break;
  }
  return quotes;
}
