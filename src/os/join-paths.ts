import { existsSync } from 'node:fs';

const MAX_WORDS_IN_PATH = 12;
const PATH_START = /^(?:--[\w-]+=)?(?=\/)/;

/** How many of these words, the first of which begins a path, belong to it. */
function lengthOfPath(words: string[]): number {
  const next = words.findIndex((word, at) => at > 0 && /^(?:\/|-.)/.test(word));
  const most = next < 0 ? words.length : next;
  if (most === 1) return 1;
  for (let length = most; length > 0; length--)
    if (existsSync(words.slice(0, length).join(' ').replace(PATH_START, ''))) return length;
  // An upgrade may have removed a program that still runs.
  return words.slice(0, most).findLastIndex((word) => word.includes('/')) + 1;
}

/**
 * ps joins arguments with spaces, so `/Application Support/codex` comes as two words. This makes one of them again, by
 * asking which path exists. It stops once `isEnough` holds for the words so far.
 */
export function joinPaths(words: string[], isEnough = (_joined: string[]) => false): string[] {
  const joined: string[] = [];
  let at = 0;
  while (at < words.length && !isEnough(joined)) {
    const length = PATH_START.test(words[at] ?? '')
      ? lengthOfPath(words.slice(at, at + MAX_WORDS_IN_PATH))
      : 1;
    joined.push(words.slice(at, at + length).join(' '));
    at += length;
  }
  return joined.concat(words.slice(at));
}
