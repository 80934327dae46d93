import { badRecordCause, type Json, parseObject } from '../formats/json.ts';
import type { LineParser } from '../formats/logs.ts';
import type { CallFact, Fact, TurnFact } from '../model/facts.ts';

/** A fact with the text that the parser left out of it. That is as it was written: the caller masks and bounds it. */
export interface Said {
  fact: Fact;
  /** A prompt as it was typed, a reply, or a shell call's whole command. */
  text?: string;
  /** For a `sidechain`, what its facts say. */
  inner?: Said[];
}

/** How to get at the texts of a log's records. */
export interface Texts {
  /** What the user typed, in a record that gives a `prompt` fact. Without it, there are no labels, and `sessions TEXT` finds no prompts. */
  promptText?(record: Json): string;
  /** What the model wrote, in a record that gives a `reply` step. */
  replyText?(record: Json, reply: TurnFact): string;
  /** The whole command of a shell call, in the record that gives that call. */
  commandText?(record: Json, call: CallFact): string | null;
}

function textOf(texts: Texts, record: Json, fact: Fact): string | null | undefined {
  if (fact.kind === 'prompt') return texts.promptText?.(record);
  if (fact.kind === 'turn' && fact.step === 'reply') return texts.replyText?.(record, fact);
  return fact.kind === 'call' && fact.toolKind === 'shell' ? texts.commandText?.(record, fact) : null;
}

/** What a record says, given the facts that its parser made of it. */
export const saidIn = (texts: Texts, record: Json, facts: Fact[]): Said[] =>
  facts.map((fact) =>
    fact.kind === 'sidechain'
      ? { fact, inner: saidIn(texts, record, fact.facts) }
      : { fact, text: textOf(texts, record, fact) ?? undefined },
  );

/** What a line of a log says. A bad one becomes a fact too. */
export function saidInLine(texts: Texts, parse: LineParser, line: string, offset: number): Said[] {
  try {
    const record = parseObject(line);
    return saidIn(texts, record, parse(record, offset));
  } catch (error) {
    return [{ fact: { kind: 'skipped', offset, cause: badRecordCause(error) } }];
  }
}
