import { readlinkSync } from 'node:fs';

/** Processes for which this differs, such as a container's and its host's, know other pids. Null but on Linux. */
export function pidNamespace(): string | null {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return null;
  }
}
