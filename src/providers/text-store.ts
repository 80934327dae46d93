import type { Document } from '../model/facts.ts';
import { readText } from '../tail/file.ts';
import type { DocumentStore } from './provider.ts';

const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;

export const textStore = (
  parse: (text: string) => Document,
  maxBytes = MAX_DOCUMENT_BYTES,
): DocumentStore => ({
  read({ path }) {
    const text = readText(path, maxBytes);
    return text === null ? null : parse(text);
  },
});
