import { readSync } from 'node:fs';
import { BadRecord, type Json, parseObject } from '../../formats/json.ts';

const MAX_PAYLOAD_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 2 ** 16;
const RETRY_MS = 2;

/** Reads without a stream, whose start would cost more than the rest of the hook. */
function readChunk(into: Buffer): number {
  for (;;) {
    try {
      return readSync(0, into);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

/** The hook payload on stdin. One that is too large is still read to its end, so that its writer sees no broken pipe. */
export function readHookPayload(): Json {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const chunks: Buffer[] = [];
  let totalBytes = 0;
  for (let bytes; (bytes = readChunk(buffer)) > 0;) {
    totalBytes += bytes;
    if (totalBytes <= MAX_PAYLOAD_BYTES) chunks.push(Buffer.from(buffer.subarray(0, bytes)));
  }
  if (totalBytes > MAX_PAYLOAD_BYTES) throw new BadRecord(`over ${MAX_PAYLOAD_BYTES / 2 ** 20} MiB`);
  return parseObject(new TextDecoder().decode(Buffer.concat(chunks)));
}
