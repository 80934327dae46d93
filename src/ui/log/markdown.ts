// Markdown as lines of a terminal. Only its lexer is used: no HTML is made, and no link is followed.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import {
  blank,
  fit,
  joined,
  type Line,
  line,
  lineWidth,
  look,
  type Part,
  repeat,
  span,
} from '../paint/line.ts';
import type { Style } from '../paint/theme.ts';
import { headOf, label, widthOf } from '../text.ts';

/** Nesting takes no more room once so little is left. */
const MIN_CELLS = 12;
const CODE: Style = { fg: 'info' };
const BREAK = span(' ');

/** Breaks spans into lines at spaces, and inside a word only if it is longer than a line. */
function wrapped(spans: Line, width: number): Line[] {
  const words: Line[] = [[]];
  for (const item of spans) {
    if (item === BREAK) words.push([BREAK], []);
    else
      for (const piece of item.text.split(/(?<= )(?! )/)) {
        words.at(-1)?.push(span(piece, item.style));
        if (piece.endsWith(' ')) words.push([]);
      }
  }
  const rows: Line[] = [[]];
  let used = 0;
  const newRow = (): void => {
    rows.push([]);
    used = 0;
  };
  for (const word of words) {
    if (word[0] === BREAK) {
      newRow();
      continue;
    }
    const cells = lineWidth(word) - Number(word.at(-1)?.text.endsWith(' '));
    if (used > 0 && used + cells > width && cells <= width) newRow();
    for (const { text, style } of word) {
      for (let rest = text; rest;) {
        const head = headOf(rest, width - used);
        const row = rows.at(-1) as Line;
        const last = row.at(-1);
        // One span for a run of words, so that a search can mark a phrase.
        if (last && last.style === style) row[row.length - 1] = span(last.text + head, style);
        else if (head) row.push(span(head, style));
        used += widthOf(head);
        rest = rest.slice(head.length).trimStart();
        if (rest) newRow();
      }
    }
  }
  return rows;
}

const textSpans = (text: string, style: Style): Line =>
  joined(
    text.split('\n').map((row) => span(row, style)),
    BREAK,
  );

function inline(tokens: Token[], style: Style): Line {
  return (tokens as MarkedToken[]).flatMap((token): Line => {
    switch (token.type) {
      case 'strong':
        return inline(token.tokens, { ...style, bold: true });
      case 'em':
        return inline(token.tokens, { ...style, italic: true });
      // Without colours, the marks are all that tells that it does not hold.
      case 'del':
        return line(look.dim('~~'), inline(token.tokens, { ...style, strikethrough: true }), look.dim('~~'));
      case 'codespan':
        return textSpans(token.text, { ...style, ...CODE });
      case 'link':
      case 'image': {
        const text = inline(token.tokens, { ...style, underline: true });
        return token.href.endsWith(token.text) && token.text ? text : [...text, look.dim(` (${token.href})`)];
      }
      case 'br':
        return [BREAK];
      case 'text':
        return token.tokens ? inline(token.tokens, style) : textSpans(token.text, style);
      case 'escape':
        return textSpans(token.text, style);
      default:
        return textSpans(token.raw, style);
    }
  });
}

/** Code breaks at the edge and not between words, so that no space is lost. */
export function codeLines(code: string, width: number, style: Style = CODE): Line[] {
  return code.split('\n').flatMap((row) => {
    const rows: Line[] = [];
    let rest = label(row);
    do {
      const head = headOf(rest, Math.max(2, width));
      rows.push([span(head, style)]);
      rest = rest.slice(head.length);
    } while (rest);
    return rows;
  });
}

/** Lines after a lead, which the first of them gets, or with `rest` all. */
function under(lead: Part, width: number, lay: (width: number) => Line[], rest?: Part): Line[] {
  const cells = lineWidth(line(lead));
  if (width - cells < MIN_CELLS) return lay(width);
  const rows = lay(width - cells);
  return (rows.length > 0 ? rows : [[]]).map((row, at) =>
    line(at === 0 ? lead : (rest ?? blank(cells)), row),
  );
}

function listLines({ items, ordered, start, loose }: Tokens.List, width: number): Line[] {
  return items.flatMap((item, at) => {
    const marker = ordered ? `${Number(start) + at}.` : '•';
    const box = item.task ? (item.checked ? '[x] ' : '[ ] ') : '';
    const rows = under(look.dim(`${marker} ${box}`), width, (room) => blocks(item.tokens, room, loose));
    return loose && at > 0 ? [[], ...rows] : rows;
  });
}

/** A table that is too wide becomes a list of its rows, since narrow columns cannot be read. */
function tableLines({ header, rows, align }: Tokens.Table, width: number): Line[] {
  const names = header.map(({ tokens }) => inline(tokens, { bold: true }));
  const body = rows.map((cells) => cells.map(({ tokens }) => inline(tokens, {})));
  const widths = names.map((name, at) =>
    body.reduce((most, cells) => Math.max(most, lineWidth(cells[at] ?? [])), lineWidth(name)),
  );
  if (body.length > 0 && widths.reduce((sum, cells) => sum + cells + 2, -2) > width)
    return body.flatMap((cells, row) => [
      ...(row > 0 ? [[]] : []),
      ...cells.flatMap((cell, at) => wrapped(line(names[at], ': ', cell), width)),
    ]);
  const rule = widths.map((cells) => [repeat('─', cells, { fg: 'faint' })]);
  return [names, rule, ...body].flatMap((cells) => {
    const fitted = cells.map((cell, at) =>
      fit(cell, widths[at] ?? 0, align[at] === 'right' ? 'right' : 'left'),
    );
    return wrapped(joined(fitted, '  '), width);
  });
}

function blockOf(token: MarkedToken, width: number): Line[] {
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading':
      return wrapped(inline(token.tokens, { fg: 'bright', bold: true }), width);
    case 'code':
      return under('  ', width, (room) => [
        ...(token.lang ? codeLines(token.lang, room, { fg: 'faint' }) : []),
        ...codeLines(token.text, room),
      ]);
    case 'blockquote':
      return under(look.faint('│ '), width, (room) => blocks(token.tokens, room), look.faint('│ '));
    case 'list':
      return listLines(token, width);
    case 'table':
      return tableLines(token, width);
    case 'hr':
      return [[repeat('─', Math.min(width, 40), { fg: 'faint' })]];
    case 'paragraph':
    case 'text':
      return wrapped(inline(token.tokens?.filter(({ type }) => type !== 'checkbox') ?? [token], {}), width);
    default:
      return wrapped(textSpans(token.raw.trimEnd(), {}), width);
  }
}

const blocks = (tokens: Token[], width: number, isSpaced = true): Line[] =>
  (tokens as MarkedToken[])
    .map((token) => blockOf(token, width))
    .filter((rows) => rows.length > 0)
    .flatMap((rows, at) => (at > 0 && isSpaced ? [[], ...rows] : rows));

/** The lexer recurses into what is nested, and its time grows with the square of the marks in a paragraph. */
const isTooIntricate = (text: string): boolean =>
  /^(?:[ >]|[-*+] |\d+[.)] ){100}/m.test(text) ||
  text.split(/\n\s*\n/).some((paragraph) => paragraph.replace(/[^*_~[`<]/g, '').length > 1000);

export function markdownLines(text: string, width: number): Line[] {
  const cells = Math.max(2, width);
  return isTooIntricate(text) ? codeLines(text, cells, {}) : blocks(Lexer.lex(text), cells);
}
