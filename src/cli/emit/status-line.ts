import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { statusLinesDir } from '../../actors/config.ts';
import { isSessionId, UNKNOWN_SESSION } from '../../formats/bus/event-line.ts';
import { BadRecord } from '../../formats/json.ts';
import {
  MAX_STATUS_LINE_BYTES,
  MAX_STATUS_LINES,
  parseStatusLine,
  type StatusLineInput,
  updated,
} from '../../formats/status-line.ts';
import { DEFAULT_PROVIDER } from '../../providers/index.ts';
import { loadFile } from '../../tail/load.ts';
import { settingsOf } from '../settings.ts';
import { parsePayload, readStdin } from './stdin.ts';

const NOT_FOUND = 127;

function save(input: Buffer): void {
  try {
    const payload = parsePayload(input);
    const session = isSessionId(payload.session_id) ? payload.session_id : UNKNOWN_SESSION;
    const folder = statusLinesDir(settingsOf({}).config.roots);
    saveStatusLine(folder, session, DEFAULT_PROVIDER.hooks.statusLineOf(payload));
  } catch (error) {
    const cause = `${error instanceof BadRecord ? 'the payload is ' : ''}${(error as Error).message}`;
    console.error(`mishkan-emit: status line not recorded: ${cause}`);
  }
}

/** Runs the user's own status line, and ends as it ends. One word is a line for the shell, as it is in the settings. */
function passOn(program: string, args: string[], input: Buffer): void {
  // Loading this module takes a quarter as long as starting Node, so only a run with a command does.
  const { status, signal, error } = process
    .getBuiltinModule('node:child_process')
    .spawnSync(program, args, { input, shell: args.length === 0, stdio: ['pipe', 'inherit', 'inherit'] });
  if (signal) process.kill(process.pid, signal);
  else if (status === null) console.error(`mishkan-emit: ${error?.message}`);
  process.exitCode = status ?? NOT_FOUND;
}

function removeOldest(folder: string): void {
  const files = readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return { path, ms: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  });
  for (const { path } of files.sort((a, b) => b.ms - a.ms).slice(MAX_STATUS_LINES))
    rmSync(path, { force: true });
}

/** A status line runs several times a second, so a session has one small file, written only when a figure changes. */
function saveStatusLine(folder: string, session: string, input: StatusLineInput): void {
  const path = join(folder, `${session}.json`);
  const saved = loadFile(path, MAX_STATUS_LINE_BYTES, parseStatusLine).value;
  const next = updated(saved, input, Date.now());
  if (!next) return;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The next run repeats these figures, so they are not worth the fsync of an atomic-write library.
  const draft = `${path}.${process.pid}`;
  try {
    writeFileSync(draft, JSON.stringify(next), { mode: 0o600, flag: 'wx' });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  if (!saved) removeOldest(folder);
}

/** Saves the figures on stdin, and hands it to the user's command, whose output and exit code are the only ones. */
export function runStatusLine([program, ...args]: string[]): void {
  const input = readStdin();
  save(input);
  if (program) passOn(program, args, input);
}
