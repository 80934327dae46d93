import { isUtf8 } from 'node:buffer';
import type { Process } from './system.ts';

// What ps and lsof print, on macOS and on Linux.

export const PS_COLUMNS = ['pid', 'ppid', 'uid', 'f', 'stat', 'tty', 'lstart', 'args'];
const PS_ROW = /^ *(\d+) +(\d+) +(-?\d+) +([\da-f]+) +(\S+) +(\S+) +(\w+ \w+ +\d+ [\d:]+ \d+) *([^\n]*)/gm;
/** Apple's ps flags each process that has called exec, as ps itself has. Linux's flags those that have not. */
const FLAG = { executed: 0x4000, forked: 1 };
const LSOF_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', '\\': '\\' };

function decodeMeta(run: string): string {
  const codes = [...run.matchAll(/M([-^])(.)|\\240/g)].map(([, kind, letter = ' ']) =>
    kind === '^' ? 0x80 | (letter.charCodeAt(0) ^ 0x40) : 0x80 | letter.charCodeAt(0),
  );
  const bytes = Buffer.from(codes);
  return isUtf8(bytes) ? bytes.toString() : run;
}

/** Apple's ps prints a tab as `\011` and a line break as `\012`. Without a UTF-8 locale, `é` is `M-CM-)`. */
export const decodePs = (text: string): string =>
  text
    .replaceAll('\\011', '\t')
    .replaceAll('\\012', '\n')
    .replace(/(?:M-[ -~]|M\^[?-_]|\\240){2,}/g, decodeMeta);

/** Expects the C locale's dates, in UTC. A zombie is null. Arguments are split at every space. */
export function parsePs(output: string, ownUid: number | undefined): Map<number, Process | null> {
  const byPid = new Map<number, Process | null>();
  const rows = [...output.matchAll(PS_ROW)];
  const has = (flags: string | undefined, flag: number): boolean => (parseInt(flags ?? '', 16) & flag) !== 0;
  const isApples = rows.some((row) => has(row[4], FLAG.executed));
  for (const [, pid, parent, uid, flags, state = '', tty = '?', started = '', args = ''] of rows) {
    // A name in brackets stands for arguments that cannot be read, as while a process starts or exits.
    const name = /^\((.*)\)$/.exec(args)?.[1];
    const argv = name === undefined ? decodePs(args).trimEnd().split(' ') : [name];
    const found = {
      pid: Number(pid),
      parent: Number(parent),
      startedMs: Date.parse(`${started} UTC`),
      startKey: started.replace(/ +/g, ' '),
      tty: tty.startsWith('?') ? null : `/dev/${tty}`,
      argv: Number(uid) === ownUid ? argv : [],
      isLeader: state.includes('s'),
      isStopped: state.startsWith('T'),
      isFork: isApples ? !has(flags, FLAG.executed) : has(flags, FLAG.forked),
    };
    byPid.set(found.pid, state.startsWith('Z') ? null : found);
  }
  return byPid;
}

/** In the C locale, lsof prints `é` as `\xc3\xa9`. */
const decodeLsof = (name: string): string =>
  name.replace(/(?:\\x[\da-f]{2})+|\\([bfnrt\\])/g, (run, letter?: string) =>
    letter ? (LSOF_ESCAPES[letter] ?? run) : Buffer.from(run.replaceAll('\\x', ''), 'hex').toString(),
  );

export interface OpenFiles {
  cwd: string | null;
  /** Those with a descriptor, which the program's own code and libraries have not. */
  paths: string[];
}

/** Reads `lsof -F pfn`, in which a line's first letter says whether it is a pid, a descriptor or a name. */
export function parseLsof(output: string): Map<number, OpenFiles> {
  const byPid = new Map<number, OpenFiles>();
  for (const section of output.split(/^p(?=\d+$)/m).slice(1)) {
    const files: OpenFiles = { cwd: null, paths: [] };
    for (const [, descriptor, name = ''] of section.matchAll(/^f(cwd|\d+)\nn(\/[^\n]*)/gm)) {
      if (descriptor !== 'cwd') files.paths.push(decodeLsof(name));
      else if (!name.includes(' (readlink: ')) files.cwd = decodeLsof(name);
    }
    byPid.set(parseInt(section), files);
  }
  return byPid;
}
