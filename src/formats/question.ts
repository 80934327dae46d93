// Whether a reply ends by asking its reader something. A false alarm is worse than a miss.

const TAIL_CHARS = 2000;
const FENCE = /^[ \t]*(?:```|~~~)/gm;
const LIST_ITEM = /^\s*(?:[-*•]|\**\(?(?:\d{1,2}|[A-Za-z])[.)]\**) /;
/** A heading, a quotation, a table or indented code. */
const NOT_PROSE = /^(?:#|>|\|| {4}|\t)/;
const SENTENCE_END = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|etc)\.)\s+|(?<=[。！？])/;
const ENDS_ASKING = /[\p{L}\p{N}`)"'”’%] ?[?？؟]\)?$/u;
/** Only such a question still stands when choices or a remark follow it. Any other is answered by them. */
const TO_THE_READER =
  /\b(?:(?:do|would|could|can|will) you|(?:should|shall|may|can) (?:I|we)|want me to|your (?:call|preference))\b|^which (?:one|option|approach|way)\b/i;
const NEEDS_NO_ANSWER =
  /^(?:who (?:knew|knows|would)|what could (?:possibly )?go wrong|why not\?|(?:isn|wasn)['’]t (?:that|it) \w+\?|how \w+ is that)|^(?:\S+ ){0,3}\S+, (?:right|huh|eh|no|isn['’]t it)\?$|\banything else\b/i;
const MAX_REMARK_SENTENCES = 2;

/** A mark within a code span ends no sentence. */
function sentencesOf(line: string): string[] {
  const spans: string[] = [];
  return line
    .replace(LIST_ITEM, '')
    .replace(/`[^`]*`/g, (span) => `\`${spans.push(span) - 1}\``)
    .replace(/(?<!\*)\*\*?(?!\*)|(?<=\?)\*+|(?<=\?)_+|\p{Extended_Pictographic}\ufe0f?/gu, '')
    .split(SENTENCE_END)
    .map((sentence) => sentence.replace(/`(\d+)`/g, (_, index) => spans[Number(index)] ?? '').trim())
    .filter(Boolean);
}

const isQuestion = (sentence: string): boolean =>
  ENDS_ASKING.test(sentence) && !NEEDS_NO_ANSWER.test(sentence) && !/\bhttps?:\/\/\S*\?$/.test(sentence);

/** The question with which a reply ends, or null. */
export function closingQuestion(reply: string): string | null {
  if (!/[?？؟]/.test(reply.slice(-TAIL_CHARS))) return null;
  const fences = [...reply.matchAll(FENCE)];
  if (fences.length % 2 === 1) return null;
  const prose = reply.slice(fences.at(-1)?.index ?? 0).slice(-TAIL_CHARS);
  const lines = prose.split(/\r?\n/).filter((line) => /\S/.test(line));
  const sentencesAt = (index: number): string[] => {
    const line = lines.at(index) ?? '';
    return NOT_PROSE.test(line) ? [] : sentencesOf(line);
  };
  const last = sentencesAt(-1);
  const closing = last.at(-1) ?? '';
  if (isQuestion(closing)) {
    // "Keep it? Or drop it?" is one question.
    const before = last.at(-2) ?? '';
    return /^or\b/i.test(closing) && isQuestion(before) ? `${before} ${closing}` : closing;
  }
  const isChoice = (line: string): boolean => LIST_ITEM.test(line) || /^\s/.test(line);
  return (
    sentencesAt(lines.findLastIndex((line) => !isChoice(line)))
      .slice(-1 - MAX_REMARK_SENTENCES)
      .findLast((sentence) => isQuestion(sentence) && TO_THE_READER.test(sentence)) ?? null
  );
}
