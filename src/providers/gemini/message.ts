import { type Json, list, object, string } from '../../formats/json.ts';
import type { FileRole } from '../../model/files.ts';

/** The texts of a message's content, which is a string or a list of parts. Thoughts are left out. */
export const textsOf = (content: unknown): string[] =>
  (Array.isArray(content) ? content : [content]).flatMap(
    (part) => string(part) ?? (object(part).thought ? null : string(object(part).text)) ?? [],
  );

/** A prompt as it was typed, without the files that the client has pasted into it. */
export const typedTexts = (message: Json): string[] => textsOf(message.displayContent ?? message.content);

export const callsOf = (message: Json): Json[] => list(message.toolCalls).map(object);

/** The client makes a call's id of the time, so two conversations can have the same one. */
export const callId = ({ session, agent }: Pick<FileRole, 'session' | 'agent'>, id: string): string =>
  `${(agent ?? session).slice(-8)}:${id}`;

/** A message that is rewritten whole has no place in bytes. Its offset is this many times its index. */
export const OFFSETS_A_MESSAGE = 2;

export const MAX_DOCUMENT_BYTES = 64 * 2 ** 20;
