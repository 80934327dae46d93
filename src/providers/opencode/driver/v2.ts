// OpenCode 2's rows in the form of those of 1.x, so that one parser reads both.
import { type Json, list, object, string, time } from '../../../formats/json.ts';

/** The error of a command whose service was shut down. */
export const CANCELLED = 'Command cancelled';
const REFUSED = /^The user (?:declined|dismissed)/;

function errorOf(error: unknown): Json | undefined {
  const { type, message, status } = object(error);
  const name = type === 'aborted' ? 'MessageAbortedError' : type;
  return error ? { name, data: { message, statusCode: status } } : undefined;
}

/** Its parts are left in `content`. */
export function messageOfV2(type: string, data: Json, updatedMs: number | null): Json {
  const { id: modelID, providerID } = object(data.model);
  const common = { ...data, modelID, providerID, error: errorOf(data.error) };
  if (type === 'idle') return { ...common, role: 'idle' };
  if (type === 'assistant') return { ...common, role: 'assistant' };
  if (type === 'compaction') {
    const isOver = data.status === 'completed' || data.status === 'failed';
    return { ...common, role: 'assistant', summary: true, time: isOver ? { completed: updatedMs } : {} };
  }
  const text = { type: 'text', text: data.text, synthetic: type === 'synthetic' };
  return { role: 'user', content: [text, ...list(data.files).map(() => ({ type: 'file' }))] };
}

function metadataOf({ metadata, error }: Json, output: string): Json {
  const { files, sessionID, status, timeout, exit } = object(metadata);
  const { type, message } = object(error);
  const changed = list(files).map(object);
  const refused =
    type === 'permission.rejected' || (type === 'aborted' && REFUSED.test(string(message) ?? ''));
  return {
    exit: timeout === true ? null : exit,
    refused,
    interrupted: (type === 'aborted' && !refused) || message === CANCELLED,
    sessionId: sessionID,
    background: status === 'running',
    exists: !output.startsWith('Created file'),
    diff: changed.length === 1 ? changed[0]?.patch : undefined,
    files: changed.map((file) => ({
      ...file,
      filePath: file.file,
      type: file.status === 'added' ? 'add' : 'update',
    })),
  };
}

export function partOfV2(item: Json): Json {
  if (item.type !== 'tool') return item;
  const state = object(item.state);
  const { created, ran, completed } = object(item.time);
  const texts = list(state.content).flatMap((each) => string(object(each).text) ?? []);
  const output = texts.join('\n');
  return {
    type: 'tool',
    tool: item.name,
    isV2: true,
    state: {
      status: state.status,
      input: state.input,
      output,
      error: object(state.error).message,
      metadata: metadataOf(state, output),
      time: { start: time(ran) ?? created, end: completed },
    },
  };
}
