import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const pathOf = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
export const read = (name) => readFileSync(pathOf(name), 'utf8');

/** The pages of the manual, by their paths from the project's root. */
export const PAGES = [
  'README.md',
  ...readdirSync(pathOf('docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
