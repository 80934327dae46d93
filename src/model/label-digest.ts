import { crc32 } from 'node:zlib';

/** Less than any client keeps of a prompt, so that where it was cut makes no difference. */
const COMPARED_CHARS = 40;

/** A checksum that tells whether a subagent's description is the start of its prompt, without keeping the prompt. */
export const labelDigest = (label: string): number => crc32(label.slice(0, COMPARED_CHARS));
