// A label is the start of a conversation's first prompt. It stands in for a missing title, and being a prompt, it is
// read when someone asks and kept nowhere.
import { parseObject } from '../../formats/json.ts';
import { summary } from '../../formats/text.ts';
import type { LogStore } from '../../providers/provider.ts';
import type { FileOrigin } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { readLines } from '../../tail/lines.ts';
import { faultOf, orElse } from '../../tail/load.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import { storeOf } from '../providers.ts';

const LABEL_CHARS = 80;
/** A fork begins with the history that it has copied. Otherwise the first prompt is among the first lines. */
const MAX_SEARCHED_BYTES = 16 * 2 ** 20;
const STEP_BYTES = 32 * 1024;

const labelOf = (prompt: string | undefined): string | null => summary(prompt?.trimStart(), LABEL_CHARS);

function labelOfLog(file: FileOrigin, store: LogStore): string | null {
  const parse = store.parser(file);
  const labelOfLine = (line: Buffer, offset: number): string | null => {
    const record = parseObject(line.toString());
    const isPrompt = parse(record, offset).some(({ kind }) => kind === 'prompt');
    return isPrompt ? labelOf(store.promptText?.(record)) : null;
  };
  return withFile(file.path, (open) => {
    const end = endOfLines(open, 0, 0);
    let label: string | null = null;
    for (let from = 0; !label && from < Math.min(end, MAX_SEARCHED_BYTES); from += STEP_BYTES) {
      readLines(open, { from, to: Math.min(end, from + STEP_BYTES), end }, (line, offset) => {
        label ??= line && orElse(null, () => labelOfLine(line, offset));
      });
    }
    return label;
  });
}

async function labelOfFile(file: FileOrigin): Promise<string | null> {
  const store = await storeOf(file);
  if ('parser' in store) return labelOfLog(file, store);
  return labelOf((await store.promptTexts?.(file, true))?.find((text) => /\S/.test(text)));
}

/** From the first of a conversation's transcripts that has a prompt. */
export async function readLabel(transcripts: FileOrigin[]): Promise<string | null> {
  for (const file of transcripts) {
    // A file that cannot be read has been reported by whatever read the rest of it.
    const label = await labelOfFile(file).catch((error) => void faultOf(error));
    if (label) return label;
  }
  return null;
}
