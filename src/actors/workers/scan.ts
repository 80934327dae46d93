import type { Outline } from '../../history/outline.ts';
import { type FilePart, partReader } from '../../history/part.ts';

export interface ScanTask {
  parts: FilePart[];
  /** To look for in prompts and changed files. */
  text: string | null;
}

/** A task of the scan behind `usage` and `sessions`. The outlines return as JSON, which crosses threads faster than a structured clone. */
export default async function outlinesOf({ parts, text }: ScanTask): Promise<string> {
  const read = partReader(text);
  const outlines: Outline[] = [];
  for (const part of parts) outlines.push(await read(part));
  return JSON.stringify(outlines);
}
