import type { Outline } from '../../history/outline.ts';
import { type FilePart, readPart } from '../../history/part.ts';

export interface ScanTask {
  parts: FilePart[];
}

/** A task of the scan behind `usage` and `sessions`. The outlines return as JSON, which crosses threads faster than a structured clone. */
export default async function outlinesOf({ parts }: ScanTask): Promise<string> {
  const outlines: Outline[] = [];
  for (const part of parts) outlines.push(await readPart(part));
  return JSON.stringify(outlines);
}
