import { basename } from 'node:path';
import { type Json, parseObject } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import { readText, withFile } from '../../tail/file.ts';
import { orElse } from '../../tail/load.ts';
import { stampOf } from '../../tail/stamp.ts';
import { SweptCache } from '../../model/collections.ts';
import { MAX_DOCUMENT_BYTES } from './message.ts';

const SHORT_ID = /^[\da-f]{8}$/;
const HEAD_BYTES = 64 * 1024;

/** Whose a file is. Its name holds only the first eight characters of the id. */
export interface Header {
  session: string;
  isSubagent: boolean;
}

/** Undefined while the first line is not whole. */
function firstLine(path: string): Json | undefined {
  const head = withFile(path, (file) => new TextDecoder().decode(file.read(0, HEAD_BYTES))).trimStart();
  const end = head.search(/[\r\n]/);
  if (end >= 0) return parseObject(head.slice(0, end));
  return head.length > HEAD_BYTES / 4 ? {} : orElse(undefined, () => parseObject(head));
}

/** The client writes the id first and the kind last, so a long document need not be parsed. */
function documentHead(path: string): Json | undefined {
  const [head = '', end = ''] = withFile(path, (file) =>
    [0, Math.max(0, file.stats.size - 4096)].map((from) => file.read(from, 4096).toString()),
  );
  if (head === '') return undefined;
  const sessionId = /^\W*"sessionId": ?"([^"\\]+)"/.exec(head)?.[1];
  if (!sessionId) return parseObject(readText(path, MAX_DOCUMENT_BYTES) ?? '');
  return { sessionId, kind: /[,\]]\s*"kind": ?"(subagent)"[^{}]*\}\s*$/.exec(end)?.[1] };
}

/** The headers of the files in `chats` folders, read again only when a file has changed. */
export class Headers {
  readonly known = new SweptCache<{ stamp: string; header: Header }>();
  private readonly shortIds = new Set<string>();

  /** The id under which a session is known, which is the short one if its file has no header. */
  knownAs(session: string): string {
    return this.shortIds.has(session.slice(0, 8)) ? session.slice(0, 8) : session;
  }

  of(path: string): Header | null {
    const before = this.known.get(path);
    const stamp = stampOf(path);
    // A file that has gone is still its session's, which has to be told.
    if (stamp === null) return before?.header ?? null;
    const header = before?.stamp === stamp ? before.header : read(path, before?.header);
    if (header) this.known.set(path, { stamp, header });
    if (header) this.shortIds[SHORT_ID.test(header.session) ? 'add' : 'delete'](header.session.slice(0, 8));
    return header;
  }
}

function read(path: string, before: Header | undefined): Header | null {
  const isDocument = path.endsWith('.json');
  const fields = orElse<Json | undefined>({}, () => (isDocument ? documentHead(path) : firstLine(path)));
  const session = identifier(fields?.sessionId);
  if (session) return { session, isSubagent: fields?.kind === 'subagent' };
  // A document is empty for a moment whenever it is rewritten.
  if (isDocument && before) return before;
  // A client that starts deletes the files in its project that have no prompt yet, even those of running clients.
  // Such a one goes on in a file of the same name, without a header.
  const short = nameOf(path).split('-').at(-1) ?? '';
  return fields ? { session: SHORT_ID.test(short) ? short : nameOf(path), isSubagent: false } : null;
}

export const nameOf = (path: string): string => identifier(basename(path).replace(/\.jsonl?$/, '')) ?? '?';
