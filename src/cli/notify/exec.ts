import { existsSync } from 'node:fs';
import { summary } from '../../formats/text.ts';
import type { Notification } from '../../model/schema/notification.ts';
import { run } from '../../os/run.ts';
import { startFolder } from '../start-folder.ts';

const DEADLINE_MS = 10_000;
const MAX_SAID_CHARS = 1000;

export interface Failure {
  /** In our own words, so it holds nothing of a session. */
  what: string;
  /** What the command wrote to standard error, as one line. */
  said: string | null;
}

/** Runs the user's command with a notification on its standard input. Null if it succeeds. */
export async function runCommand(command: string, notification: Notification): Promise<Failure | null> {
  const controller = new AbortController();
  const end = (): void => controller.abort();
  const deadline = setTimeout(end, DEADLINE_MS);
  // It has a process group of its own, which no signal to ours reaches.
  process.on('exit', end);
  const { status, code, stderr } = await run('/bin/sh', ['-c', command], {
    signal: controller.signal,
    input: `${JSON.stringify(notification)}\n`,
    cwd: startFolder && existsSync(startFolder) ? startFolder : '/',
  });
  process.off('exit', end);
  clearTimeout(deadline);
  if (status === 'ok') return null;
  const how = status === 'late' ? `was ended after ${DEADLINE_MS / 1000} s` : `failed (${code})`;
  return { what: `the --exec command ${how}`, said: summary(stderr, MAX_SAID_CHARS) };
}
