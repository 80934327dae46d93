// No filter may run, so git compares a touched Git LFS file with the pointer that stands for it, and finds it changed.
import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { stampOf } from '../tail/stamp.ts';

const MAX_FILE_BYTES = 2 ** 30;
const MAX_REMEMBERED = 10_000;

const pointers = new Map<string, { stamp: string | null; pointer: string | null }>();

async function pointerOf(path: string, signal: AbortSignal): Promise<string | null> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return null;
    const hash = createHash('sha256');
    for await (const chunk of file.createReadStream({ autoClose: false, end: stats.size, signal }))
      hash.update(chunk);
    return `version https://git-lfs.github.com/spec/v1\noid sha256:${hash.digest('hex')}\nsize ${stats.size}\n`;
  } finally {
    await file.close();
  }
}

/** Whether `blob` is the id of the pointer to this file's content. Each version of a file is read once. */
export async function isPointedToBy(blob: string, path: string, signal: AbortSignal): Promise<boolean> {
  const stamp = stampOf(path);
  if (pointers.get(path)?.stamp !== stamp) {
    const pointer = await pointerOf(path, signal).catch(() => null);
    if (pointers.size >= MAX_REMEMBERED) pointers.clear();
    if (!signal.aborted) pointers.set(path, { stamp, pointer });
  }
  const known = pointers.get(path);
  if (!known?.pointer || known.stamp !== stamp) return false;
  const hash = createHash(blob.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${known.pointer.length}\0${known.pointer}`).digest('hex') === blob;
}
