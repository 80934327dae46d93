import { accessSync, constants, copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** Writes one of the user's own files in one step, through a link and keeping its mode. Returns the backup, if any. */
export function replaceFile(path: string, text: string): string | null {
  mkdirSync(dirname(path), { recursive: true });
  const backup = existsSync(path) ? `${path}.${new Date().toISOString().replace(/[-:.]/g, '')}.bak` : null;
  if (backup) {
    // A rename would replace a read-only file without a word.
    accessSync(path, constants.W_OK);
    copyFileSync(path, backup, constants.COPYFILE_EXCL);
  }
  writeFileAtomic.sync(path, text, backup ? {} : { mode: 0o600 });
  return backup;
}
