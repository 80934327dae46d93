import { readFileSync } from 'node:fs';
import { fixture } from '../support/scratch.js';

export const jsonLines = (path) =>
  readFileSync(path, 'utf8')
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => JSON.parse(line));

export const payloads = jsonLines(fixture('hook-payloads.jsonl'));

export const logOf = (scratch, session) => jsonLines(scratch.path(`.claude/mishkan/logs/${session}.jsonl`));
