// A shell command as the simple commands that it runs, with what joins each to the next. Nothing is evaluated.
import { quotesOf } from './quotes.ts';

export interface Step {
  /** Without their quotes, and without redirections. */
  words: string[];
  /** Where its output is redirected to. */
  outputs: string[];
  /** What joins it to the next step. A line's end is `;`, and so is the end of what could not be read. */
  joiner: '&&' | '||' | '|' | ';' | '&' | null;
}

const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*["'\\]?([A-Za-z_]\w{0,40})["']?/;
const TOKEN =
  /(?<joiner>&&|\|\||\|&?|[;\n]|&(?!>))|(?<redirection>(?:\d|&)?[<>]+&?[ \t]*)|(?<gap>[ \t\r()]+|\\\n)|(?<quote>["'])|\\?(?<text>\$\([^()"']{0,500}\)|(?<=\\)[^]|[^\s"'\\;&|<>()$]+|[^])/y;

/** Here-documents and comments may hold any text, with quotes that are never closed. The rest ends in a newline. */
function withoutProse(command: string): string {
  const kept: string[] = [];
  let delimiter: string | undefined;
  for (const line of command.split('\n')) {
    if (delimiter) delimiter = line.trim() === delimiter ? undefined : delimiter;
    else if (!/^\s*#[^"]*$/.test(line)) {
      delimiter = HERE_DOCUMENT.exec(line)?.[1];
      kept.push(line.replace(HERE_DOCUMENT, ''));
    }
  }
  return `${kept.join('\n')}\n`;
}

export function stepsOf(command: string): Step[] {
  const text = withoutProse(command);
  // A quoted text may go on over several lines, as a commit's message does.
  const { closers } = quotesOf(text.replaceAll('\n', ' '), true, false);
  const steps: Step[] = [];
  let words: string[] = [];
  let word: string | null = null;
  let outputs: string[] = [];
  /** The redirection whose target the next word is. */
  let redirected: string | undefined;
  const endWord = (): void => {
    if (word === null) return;
    if (!redirected) words.push(word);
    else if (redirected.includes('>')) outputs.push(word);
    redirected = undefined;
    word = null;
  };
  const endStep = (joiner: Step['joiner']): void => {
    endWord();
    if (words.some((each) => each !== '}')) steps.push({ words, outputs, joiner });
    // What follows a group is about the group's last step.
    else if (steps.length > 0 && joiner && joiner !== ';') (steps.at(-1) as Step).joiner = joiner;
    words = [];
    outputs = [];
  };
  for (let at = 0; at < text.length;) {
    TOKEN.lastIndex = at;
    const { joiner, redirection, gap, quote, text: piece = '' } = TOKEN.exec(text)?.groups ?? {};
    let next = TOKEN.lastIndex;
    if (joiner) endStep(joiner === '\n' ? ';' : joiner === '|&' ? '|' : (joiner as Step['joiner']));
    else if (gap || redirection) {
      endWord();
      redirected ??= redirection;
    } else if (quote) {
      const closer = closers.get(at);
      if (closer === undefined)
        return [...steps, { words, outputs, joiner: ';' }, { words: [], outputs: [], joiner: null }];
      word = (word ?? '') + text.slice(next, closer);
      next = closer + 1;
    } else if (word === null && piece.startsWith('#')) next = text.indexOf('\n', at);
    else word = (word ?? '') + piece;
    at = next;
  }
  endStep(null);
  const last = steps.at(-1);
  if (last?.joiner === ';') last.joiner = null;
  return steps;
}
