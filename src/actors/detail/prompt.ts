import { BadRecord } from '../../formats/json.ts';
import type { PromptRef } from '../../state/session/detail-index.ts';
import { readRecordAt } from '../../tail/excerpts.ts';
import { storeOf } from '../providers.ts';

/** What the user typed last, as it is. The caller masks and bounds it. */
export async function readLastPrompt({ file, offset }: PromptRef): Promise<string> {
  const store = await storeOf(file);
  const text =
    'parser' in store
      ? store.promptText?.(readRecordAt(file.path, offset))
      : (await store.promptTexts?.(file))?.at(-1);
  if (!text?.trim()) throw new BadRecord('its record holds no text');
  return text.trim();
}
