import { closingQuestion } from '../formats/question.ts';
import { summary } from '../formats/text.ts';
import type { EventFact, Fact, InLog, ToolKind, TurnFact } from '../model/facts.ts';
import type { Payload } from '../model/schema/event.ts';

// What every product's parser makes in the same way.

export const MAX_TASKS = 200;

export const turn = ({ offset, ms }: InLog, step: TurnFact['step']): TurnFact => ({
  kind: 'turn',
  offset,
  ms,
  step,
});

/** A reply's text, of which only this is kept. An empty one is no reply. */
export function replied(place: InLog, text: string): TurnFact[] {
  if (!/\S/.test(text)) return [];
  return [closingQuestion(text) ? { ...turn(place, 'reply'), endsAsking: true } : turn(place, 'reply')];
}

/** `key` tells it from the other events of its type. */
export function event({ offset, ms }: InLog, type: string, key: string | null, payload: Payload): EventFact {
  const outcome = type === 'error' ? 'errored' : 'completed';
  return { kind: 'event', id: `${type}:${key}`, offset, ms, type, outcome, payload };
}

export function titleFacts(value: unknown, offset: number, byUser: boolean, maxChars?: number): Fact[] {
  const text = summary(value, maxChars);
  return text ? [{ kind: 'title', offset, text, byUser }] : [];
}

/** The kind of each tool, from the names of each kind's tools with spaces between them. */
export const kindsOf = (tools: Partial<Record<ToolKind, string>>): Map<string, ToolKind> =>
  new Map(
    Object.entries(tools).flatMap(([kind, names]) =>
      names.split(' ').map((name) => [name, kind as ToolKind]),
    ),
  );

export const countLines = (text: string): number => (text ? text.replace(/\n$/, '').split('\n').length : 0);
