// Finds the body of a private key, whatever surrounds its lines: quotes, `\n`, a diff's sign, a log's prefix.

export type Span = [start: number, end: number];

const HINT = /PRIVATE KEY|(?<![A-Za-z\d+/])[A-Za-z\d+/]{63}/;
/** A key's first or last line, or a run of base64. What begins with a backslash is an escape, and part of no run. */
const PIECE = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY|\\[nrt]|\+?([A-Za-z\d/][A-Za-z\d+/]*={0,2})/g;
/** PEM wraps at 64 characters, OpenSSH at 70 and MIME at 76. A leading `+` is not counted, since it may be a diff's. */
const LINE_LENGTHS = [62, 63, 64, 68, 69, 70, 75, 76];
const ENDS_LINE = /[ \t"'`,;+.)\]\\|]{0,12}(?:[\r\n]|\\[rn]|$)/y;
const BEFORE_END_MARKER = /[^A-Za-z\d\n]{0,12}(?:\n.{0,100}?|(?:\\[rn]){0,2})-----END /y;
/** Room for the headers of an encrypted key, each with a prefix. */
const MAX_GAP_CHARS = 400;
const MIN_BODY_CHARS = 16;

export function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Two in five characters of base64 are capitals. A path or a name has fewer, and a hash has one case. */
const looksRandom = (run: string): boolean =>
  /[a-z]/.test(run) && run.replace(/[^A-Z]/g, '').length >= run.length / 5;

export function privateKeySpans(text: string): Span[] {
  if (!HINT.test(text)) return [];
  const spans: Span[] = [];
  let keyEnd = -Infinity;
  for (const { 0: piece, 1: marker, 2: run, index } of text.matchAll(PIECE)) {
    const end = index + piece.length;
    if (marker) keyEnd = marker === 'BEGIN' ? end : -Infinity;
    if (!run) continue;
    const endsLine = (): boolean => matchAt(ENDS_LINE, text, end) !== undefined;
    // A diff or the end of an output may hold a key without its first line.
    const isWholeLine = LINE_LENGTHS.includes(run.length) && /\d/.test(run) && looksRandom(run) && endsLine();
    const followsBody = spans.at(-1)?.[1] === keyEnd;
    const isLastLine = (): boolean =>
      /[A-Z\d=]/.test(run) &&
      ((run.endsWith('=') && endsLine()) || matchAt(BEFORE_END_MARKER, text, end) !== undefined);
    const isBody = (): boolean =>
      (run.length >= MIN_BODY_CHARS && (looksRandom(run) || /^A+$/.test(run))) ||
      (followsBody && isLastLine());
    if (!isWholeLine && !(index - keyEnd <= MAX_GAP_CHARS && isBody())) continue;
    spans.push([end - run.length, end]);
    keyEnd = end;
  }
  return spans;
}
