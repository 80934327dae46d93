import { summary } from '../text.ts';

export interface Decision {
  id: string;
  title: string | null;
  /** Its text in lower case, as words between single spaces. */
  words: string;
}

/** A hyphen joins, so that `lint` is not named by `lint-fix`. */
const wordsOf = (text: string): string =>
  ` ${(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+(?:[-_]+[\p{L}\p{M}\p{N}]+)*/gu) ?? []).join(' ')} `;

/** The records of a decision log: each runs from its `## D-NNN` heading to the next heading of that level. */
export function parseDecisions(text: string): Decision[] {
  return text.split(/^(?=##[ \t])/m).flatMap((section) => {
    const [, id, title] = /^##[ \t]+(D-\d{1,9})\b[ \t:.·–—-]*(.*)/.exec(section) ?? [];
    return id ? [{ id, title: summary(title), words: wordsOf(section) }] : [];
  });
}

export function decisionsNaming(skill: string, decisions: Decision[]): Pick<Decision, 'id' | 'title'>[] {
  const name = wordsOf(skill);
  return decisions.filter(({ words }) => words.includes(name)).map(({ id, title }) => ({ id, title }));
}
