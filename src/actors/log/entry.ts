// Every text of a conversation passes through here, and is masked and bounded.
import { amount, string } from '../../formats/json.ts';
import { longCommand, longText } from '../../formats/long-text.ts';
import { fold, type Term } from '../../formats/query.ts';
import { summary } from '../../formats/text.ts';
import { isoOrNull } from '../../model/events.ts';
import type { CallFact } from '../../model/facts.ts';
import type { LogEntry } from '../../model/schema/log.ts';
import type { Draft } from './drafts.ts';

const MAX_TEXT_CHARS = 64_000;
const MAX_COMMAND_CHARS = 4000;

/** About how many characters its entry has. */
export const charsOf = ({ fact, text = '' }: Draft): number =>
  Math.min(text.length, fact.kind === 'call' ? MAX_COMMAND_CHARS : MAX_TEXT_CHARS);

function callEntry({ cursor, ms, text, result, isGivenUp }: Draft, call: CallFact): LogEntry {
  const command = text ? longCommand(text, MAX_COMMAND_CHARS) : null;
  return {
    kind: 'call',
    cursor,
    ts: isoOrNull(ms),
    id: call.id,
    tool: call.tool,
    target: call.target,
    command: command === call.target ? null : command,
    outcome: result?.outcome ?? (isGivenUp ? 'unknown' : 'open'),
    cause: result?.message ?? null,
    duration_ms: result ? Math.max(0, Math.round(result.ms - call.ms)) : null,
    agents: [],
  };
}

export function entryOf(draft: Draft): LogEntry {
  const { fact, cursor, ms } = draft;
  if (fact.kind === 'call') return callEntry(draft, fact);
  const place = { cursor, ts: isoOrNull(ms) };
  const text = longText(draft.text ?? '', MAX_TEXT_CHARS).replace(/^\n+/, '');
  if (fact.kind === 'prompt') return { kind: 'prompt', ...place, text: text || null };
  if (fact.kind === 'rewind') return { kind: 'rewind', ...place, turns: fact.turns };
  if (fact.kind === 'skipped') return { kind: 'bad_record', ...place, cause: summary(fact.cause) ?? '?' };
  if (fact.kind === 'event') {
    const { message, severity, tokens_before: before, tokens_after: after } = fact.payload;
    return fact.type === 'error'
      ? { kind: 'error', ...place, text: string(message), is_fatal: severity === 'fatal' }
      : { kind: 'compaction', ...place, tokens_before: amount(before), tokens_after: amount(after) };
  }
  const isReply = fact.kind === 'turn' && fact.step === 'reply';
  return isReply ? { kind: 'reply', ...place, text } : { kind: 'interruption', ...place };
}

function hasAll(texts: unknown[], terms: Term[]): boolean {
  const folded = fold(texts.filter((text) => typeof text === 'string').join('\n'));
  return terms.every((term) => folded.includes(term));
}

/** Only what is shown can be found, so a search tells nothing of a secret. Masking is slow, so that comes second. */
export function hasTerms(draft: Draft, terms: Term[]): boolean {
  const { fact, text, result } = draft;
  const ofCall = fact.kind === 'call' ? [fact.tool, fact.target, result?.message] : [];
  if (!hasAll([...ofCall, text, fact.kind === 'event' && fact.payload.message], terms)) return false;
  const entry = entryOf(draft);
  return hasAll([...ofCall, 'text' in entry && entry.text, 'command' in entry && entry.command], terms);
}
