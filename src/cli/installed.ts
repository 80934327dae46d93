import { fileURLToPath } from 'node:url';

const installed = (file: string): string => fileURLToPath(new URL(`../../dist/bin/${file}`, import.meta.url));

// Hooks and services run without the user's PATH, so they name Node and the program in full.
export const emitCommand = (): string[] => [process.execPath, installed('mishkan-emit.cjs')];
export const daemonCommand = (): [node: string, program: string] => [
  process.execPath,
  installed('mishkan-watchd.js'),
];

/** What to tell someone who registers a command from a copy that will not last. */
export const transientWarning = (): string | null =>
  import.meta.url.includes('/_npx/')
    ? 'This copy lies in the cache of npx, which npm may clear. Install the package with npm install -g, and run this again.'
    : null;

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
