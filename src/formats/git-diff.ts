// Reads what git's diff commands print. Paths are as they are on disk, and are not safe to show.

export interface ChangedFile {
  path: string;
  /** Its path before: the same, unless it was renamed. */
  from: string;
  /** Git's letter, such as `A` for added. */
  letter: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

const countOf = (text = '-'): number | null => (text === '-' ? null : Number(text));

/** Reads `--raw --numstat -z`, which lists the files twice: with their letters, and then with their counts. */
export function parseChangedFiles(output: string): ChangedFile[] {
  const letters = new Map<string, string>();
  const files: ChangedFile[] = [];
  const entries = output.split('\0').values();
  const next = (): string => entries.next().value ?? '';
  for (const entry of entries) {
    const letter = /^:.* ([A-Z])\d*$/.exec(entry)?.[1];
    if (letter === 'R') next();
    if (letter) letters.set(next(), letter);
    const [, added, removed, name] = /^(\d+|-)\t(\d+|-)\t(.*)$/s.exec(entry) ?? [];
    if (name === undefined) continue;
    const from = name || next();
    const path = name || next();
    files.push({
      path,
      from,
      letter: letters.get(path) ?? 'M',
      added: countOf(added),
      removed: countOf(removed),
    });
  }
  return files;
}

const ESCAPES = new Map([...'\x07\b\t\n\v\f\r"\\'].map((character, at) => [character, 'abtnvfr"\\'[at]]));

/** A path as git writes it in a patch, with `core.quotePath` off. */
function quoted(path: string): string {
  const escaped = path.replace(
    /[\x00-\x1f\x7f"\\]/g,
    (character) => `\\${ESCAPES.get(character) ?? character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === path ? path : `"${escaped}"`;
}

/** Splits a patch, and gives a function that finds a file's hunks in it. */
export function hunksByFile(patch: string): (file: ChangedFile) => string | null {
  const hunks = new Map<string, string>();
  for (const section of `\n${patch}`.split('\ndiff --git ').slice(1)) {
    const names = section.slice(0, section.indexOf('\n'));
    const start = section.indexOf('\n@@ ');
    // A file that has become a link has two sections.
    if (start >= 0) hunks.set(names, (hunks.get(names) ?? '') + section.slice(start));
  }
  return ({ from, path }) => hunks.get(`${quoted(`a/${from}`)} ${quoted(`b/${path}`)}`)?.slice(1) ?? null;
}
