// A file of the user's own, such as a client's settings, which they or their client may be writing at the same time.
import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { BadRecord, badRecordCause } from '../formats/json.ts';

const MAX_BYTES = 16 * 2 ** 20;
const MAX_ATTEMPTS = 10;
const BYTE_ORDER_MARK = /^\ufeff/;

/** Null if there is no such file. */
function contentOf(path: string): string | null {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })) return null;
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new BadRecord('a link to a file that does not exist');
  if (!stats.isFile()) throw new BadRecord('not a regular file');
  if (stats.size > MAX_BYTES) throw new BadRecord(`over ${MAX_BYTES / 2 ** 20} MiB`);
  const bytes = fs.readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new BadRecord('not UTF-8 text (save it as UTF-8)');
  return bytes.toString();
}

/** Its text without a byte order mark. A missing file is empty. */
export const readUserFile = (path: string): string => (contentOf(path) ?? '').replace(BYTE_ORDER_MARK, '');

const holds = (path: string, content: string): boolean => fs.readFileSync(path, 'utf8') === content;

function create(path: string, content: string): boolean {
  fs.mkdirSync(dirname(path), { recursive: true });
  if (fs.existsSync(path)) return false;
  fs.writeFileSync(path, content, { flag: 'wx', mode: 0o600, flush: true });
  return true;
}

/** Not atomic, so a write that fails half way, as on a full disk, is undone. */
function overwrite(path: string, before: string, after: string): boolean {
  const write = (content: string): void => {
    fs.writeFileSync(path, content, { flag: 'r+' });
    fs.truncateSync(path, Buffer.byteLength(content));
  };
  if (!holds(path, before)) return false;
  try {
    write(after);
  } catch (error) {
    write(before);
    throw error;
  }
  return true;
}

/** Puts `after` in the place of `before`. False if the file no longer holds that. */
function replace(path: string, before: string, after: string): boolean {
  const { nlink, uid, gid, mode } = fs.statSync(path);
  // A new file would leave its other names behind, and would be ours.
  if (nlink > 1 || uid !== process.getuid?.()) return overwrite(path, before, after);
  const staged = `${path}.${process.pid}.tmp`;
  try {
    fs.writeFileSync(staged, after, { flag: 'wx', mode: 0o600, flush: true });
    if (fs.statSync(staged).gid !== gid) return overwrite(path, before, after);
    fs.chmodSync(staged, mode);
    // Clients take no lock, so the check comes after all that is slow, directly before the rename.
    if (!holds(path, before)) return false;
    fs.renameSync(staged, path);
    return true;
  } finally {
    fs.rmSync(staged, { force: true });
  }
}

/** Writes what `edit` makes of a file's text, and starts again if the file changes meanwhile. Returns the backup, if any. */
export function editUserFile(path: string, edit: (text: string) => string): string | null {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const before = contentOf(path);
    if (before === null) {
      if (create(path, edit(''))) return null;
      continue;
    }
    const mark = BYTE_ORDER_MARK.exec(before)?.[0] ?? '';
    const after = mark + edit(before.slice(mark.length));
    // A rename would replace a read-only file without a word.
    fs.accessSync(path, fs.constants.W_OK);
    const backup = `${path}.${new Date().toISOString().replace(/[-:.]/g, '')}.bak`;
    fs.writeFileSync(backup, before, { flag: 'wx', mode: 0o600, flush: true });
    if (replace(fs.realpathSync(path), before, after)) return backup;
    fs.rmSync(backup);
  }
  throw new BadRecord('another program keeps changing it');
}

/** The cause of a failure that lies with the file or the system. Any other error is a bug, and is thrown on. */
export const fileProblem = (error: unknown): string =>
  error instanceof Error && 'syscall' in error ? error.message : badRecordCause(error);
