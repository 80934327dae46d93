import { type Json, list, object, string } from '../../formats/json.ts';

const blocksOf = ({ content }: Json, type: string): Json[] =>
  list(content)
    .map(object)
    .filter((block) => block.type === type);

export const callsOf = (message: Json): Json[] => blocksOf(message, 'toolCall');

export const textOf = (message: Json): string =>
  string(message.content) ??
  blocksOf(message, 'text')
    .map(({ text }) => string(text) ?? '')
    .join('\n');

/** Older clients make one replacement to a call, and name its texts beside the path. */
export const editsOf = (args: Json): Json[] => (Array.isArray(args.edits) ? args.edits.map(object) : [args]);
