import {
  BadRecord,
  badRecordCause,
  isObject,
  type Json,
  list,
  object,
  parseObject,
  string,
  time,
} from '../../formats/json.ts';
import type { Fact, InLog } from '../../model/facts.ts';
import type { FileOrigin } from '../../model/files.ts';
import { readText } from '../../tail/file.ts';
import { withoutElements } from '../injected-text.ts';
import type { DocumentStore, LogStore } from '../provider.ts';
import { saidIn } from '../said.ts';
import { ChatParser } from './chat-parser.ts';
import { callsOf, MAX_DOCUMENT_BYTES, OFFSETS_A_MESSAGE, textsOf, typedTexts } from './message.ts';
import { NEWER_FORMAT } from './request.ts';

function lineFacts(parser: ChatParser, line: Json, offset: number): Fact[] {
  if (isObject(line.$set)) return parser.set(line.$set, offset);
  // These drop or reword history. What was dropped was paid for, and its calls were made.
  if ('$rewindTo' in line) return parser.rewound(offset);
  if ('$patch' in line) return parser.historyEdited();
  if ('type' in line) return parser.message(line, offset);
  if ('sessionId' in line && 'startTime' in line) return parser.header(line, offset);
  throw new BadRecord(`an unknown kind of line: ${NEWER_FORMAT}`);
}

const withoutContext = withoutElements('loaded_context', 'session_context', 'hook_context');

const promptText = (message: Json): string => withoutContext(typedTexts(message).join('\n'));

/** A line that writes the whole history again has many messages, and a fact has the time of its own. */
const messageOf = (line: Json, { ms }: InLog): Json =>
  list(object(line.$set).messages)
    .map(object)
    .findLast(({ timestamp, tokens }) => tokens && time(timestamp) === ms) ?? line;

export const transcript: LogStore = {
  promptText,
  replyText: (line, reply) => textsOf(messageOf(line, reply).content).join(''),
  commandText: (line, call) => string(object(callsOf(messageOf(line, call))[call.block ?? 0]?.args).command),
  needsStart: true,
  parser(file, usageOnly, shown) {
    const parser = new ChatParser(file, usageOnly, shown?.skipsAhead);
    return (line, offset) => lineFacts(parser, line, offset);
  },
};

function documentFacts(parser: ChatParser, { messages, ...header }: Json): Fact[] {
  if (!Array.isArray(messages)) throw new BadRecord(`no list of messages: ${NEWER_FORMAT}`);
  const ofHeader = parser.header(header, 0);
  return ofHeader.concat(
    messages.flatMap((message, index): Fact[] => {
      const offset = index * OFFSETS_A_MESSAGE;
      try {
        return parser.message(object(message), offset);
      } catch (error) {
        return [{ kind: 'skipped', offset, cause: `message ${index + 1}: ${badRecordCause(error)}` }];
      }
    }),
  );
}

function readDocument(file: FileOrigin): { facts: Fact[]; messages: unknown[] } | null {
  const text = readText(file.path, MAX_DOCUMENT_BYTES);
  if (text === null) return null;
  const document = parseObject(text);
  return { facts: documentFacts(new ChatParser(file), document), messages: list(document.messages) };
}

/** Up to 0.38 a session is one JSON document, which is rewritten at each change. */
export const wholeTranscript: DocumentStore = {
  read(file) {
    const document = readDocument(file);
    return document && { kind: 'facts', facts: document.facts };
  },
  promptTexts(file) {
    const { facts = [], messages = [] } = readDocument(file) ?? {};
    const prompts = facts.filter(({ kind }) => kind === 'prompt');
    return prompts.map(({ offset }) => promptText(object(messages[offset / OFFSETS_A_MESSAGE])));
  },
  async *said(file) {
    const { facts = [], messages = [] } = readDocument(file) ?? {};
    yield facts.flatMap((fact) =>
      saidIn(transcript, object(messages[Math.floor(fact.offset / OFFSETS_A_MESSAGE)]), [fact]),
    );
  },
};
