import pLimit from 'p-limit';
import { BadRecord, type Json, parseObject } from '../../formats/json.ts';
import { FactCollector } from '../../formats/logs.ts';
import type { Document } from '../../model/facts.ts';
import type { SessionFile } from '../../model/files.ts';
import { FileError, isMissing } from '../../tail/file.ts';
import { LINE_TOO_LONG } from '../../tail/lines.ts';
import { faultOf, orElse } from '../../tail/load.ts';
import { eachUnpackedLine, unpackedLines } from '../../tail/zstd.ts';
import type { DocumentStore } from '../provider.ts';
import { type Said, saidInLine } from '../said.ts';
import { rollout } from './rollout.ts';

// Codex may compress a rollout that has been idle. It unpacks it again before it appends, so this one is read whole.

/** A few bytes can unpack to millions of lines. */
const MAX_FACTS = 500_000;
/** Each reading holds a window of megabytes, and the daemon asks for many files at once. */
const fewAtOnce = pLimit(2);

async function read(file: SessionFile, usageOnly?: boolean): Promise<Document | null> {
  const collector = new FactCollector(rollout.parser(file, usageOnly));
  const { facts } = collector;
  let lastOffset = 0;
  try {
    await eachUnpackedLine(file.path, ({ text, offset }) => {
      if (facts.length > MAX_FACTS) throw new FileError(`more than the limit of ${MAX_FACTS} records`);
      lastOffset = offset;
      if (text === null) collector.skip(offset, LINE_TOO_LONG);
      else collector.line(text, offset);
    });
  } catch (error) {
    if (isMissing(error)) return null;
    if (facts.length === 0) throw error;
    collector.skip(lastOffset, `all that follows: ${faultOf(error)}`);
  }
  return { kind: 'facts', facts };
}

export const compressedRollout: DocumentStore = {
  read: (file, usageOnly) => fewAtOnce(read, file, usageOnly),
  async promptTexts(file, needsFirstOnly = false) {
    const parse = rollout.parser(file);
    const texts: string[] = [];
    const take = (record: Json, offset: number): void => {
      if (parse(record, offset).some(({ kind }) => kind === 'prompt'))
        texts.push(rollout.promptText?.(record) ?? '');
    };
    await eachUnpackedLine(
      file.path,
      ({ text, offset }) => {
        orElse(undefined, () => take(parseObject(text ?? ''), offset));
        return needsFirstOnly && Boolean(texts.at(-1));
      },
      // `read` has told of any damage.
    ).catch(faultOf);
    return texts;
  },
  async *said(file) {
    const parse = rollout.parser(file);
    const skipped = (offset: number, cause: string): Said[] => [{ fact: { kind: 'skipped', offset, cause } }];
    let lastOffset = 0;
    try {
      for (const lines of unpackedLines(file.path)) {
        lastOffset = lines.at(-1)?.offset ?? lastOffset;
        yield lines.flatMap(({ text, offset }) =>
          text === null ? skipped(offset, LINE_TOO_LONG) : saidInLine(rollout, parse, text, offset),
        );
      }
    } catch (error) {
      yield skipped(lastOffset + 1, `all that follows: ${faultOf(error)}`);
    }
  },
};

/** The record that starts at an offset of the unpacked rollout. */
export async function unpackedRecordAt(path: string, offset: number): Promise<Json> {
  let found: string | null = null;
  await eachUnpackedLine(path, (line) => {
    if (line.offset === offset) found = line.text;
    return line.offset >= offset;
  });
  if (found === null) throw new BadRecord('its record has changed since it was read');
  return parseObject(found);
}
