import { storeOf } from '../../actors/providers.ts';
import { parseObject } from '../../formats/json.ts';
import type { SessionFile } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { readSpans } from '../../tail/lines.ts';
import { orElse } from '../../tail/load.ts';
import { endOfLines } from '../../tail/log-tail.ts';
import { lineTestOf } from '../../tail/marker.ts';
import { bytePatternOf, ChangeSearch, patternOf } from './patterns.ts';

/** Whether a prompt or a changed file has the text. */
export async function searchFile(file: SessionFile, text: string): Promise<boolean> {
  const store = await storeOf(file);
  const pattern = patternOf(text);
  const changes = new ChangeSearch(pattern);
  if ('read' in store) {
    const document = await store.read(file);
    if (document?.kind !== 'facts') return false;
    for (const fact of document.facts) changes.add(fact);
    const prompts = changes.isMatch || file.agent ? [] : await store.promptTexts?.(file);
    return changes.isMatch || Boolean(prompts?.some((each) => pattern.test(each)));
  }
  const isIn = lineTestOf(bytePatternOf(text));
  const parse = store.parser(file);
  let hasPrompt = false;
  withFile(file.path, (open) => {
    const end = endOfLines(open, 0, 0);
    readSpans(open, { from: 0, to: end, end }, (bytes, start, stop, offset) => {
      if (!bytes || hasPrompt || changes.isFound) return;
      if (changes.open.size === 0 && !store.needsStart && !isIn(bytes, start, stop)) return;
      orElse(undefined, () => {
        const record = parseObject(bytes.toString('utf8', start, stop));
        for (const fact of parse(record, offset)) {
          // A subagent's prompt is not the user's.
          if (fact.kind !== 'prompt' || file.agent) changes.add(fact);
          else hasPrompt ||= pattern.test(store.promptText?.(record) ?? '');
        }
      });
    });
  });
  return hasPrompt || changes.isMatch;
}
