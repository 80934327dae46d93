import type { Terminal, TerminalStatus } from '../../model/schema/terminal.ts';
import { amount, BadRecord, list, parseObject, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import { type Loaded, loadFile } from '../../tail/load.ts';
import { type Size, sizeOf } from '../size.ts';
import { manifestPath } from './layout.ts';

const MAX_MANIFEST_BYTES = 4 * 2 ** 20;
const MAX_COMMAND_CHARS = 400;
const MAX_PID = 2 ** 31 - 1;

/** Every status, and what it becomes once the host is dead. */
const WITHOUT_HOST: Record<TerminalStatus, TerminalStatus> = {
  running: 'failed',
  exiting: 'exited',
  destroying: 'destroyed',
  exited: 'exited',
  failed: 'failed',
  destroyed: 'destroyed',
};

const isStatus = (value: unknown): value is TerminalStatus =>
  typeof value === 'string' && Object.hasOwn(WITHOUT_HOST, value);

type TerminalFacts = Omit<Terminal, 'kind' | 'id' | 'home' | 'registered' | 'driver'>;

/** A `session.json`. Its `env` may hold secrets, and is never read. */
export interface Manifest {
  facts: TerminalFacts;
  hostPid: number | null;
  /** The size at the first event. */
  firstSize: Size | null;
}

const quoteWord = (word: string): string => (/\s|^$/.test(word) ? `'${word}'` : word);

function commandLine(argv: unknown): string | null {
  const words = list(argv).filter((word) => typeof word === 'string');
  return summary(words.map(quoteWord).join(' '), MAX_COMMAND_CHARS);
}

function parseManifest(text: string): Manifest {
  const json = parseObject(text);
  const { status } = json;
  if (!isStatus(status)) throw new BadRecord(`unknown status ${identifier(status, 40) ?? '(none)'}`);
  const pid = amount(json.hostPid);
  const hostPid = pid && pid <= MAX_PID ? pid : null;
  const size = sizeOf(json.cols, json.rows);
  const createdMs = time(json.createdAt);
  const signal = identifier(amount(json.exitSignal)?.toString() ?? json.exitSignal, 20);
  return {
    hostPid,
    firstSize: sizeOf(json.creationCols, json.creationRows) ?? size,
    facts: {
      status,
      starting: status === 'running' && hostPid === null,
      name: summary(json.name, 100),
      command: commandLine(json.command),
      cwd: pathText(json.cwd),
      cols: size?.cols ?? null,
      rows: size?.rows ?? null,
      created_at: createdMs === null ? null : new Date(createdMs).toISOString(),
      // agent-tty writes code 0 beside a signal.
      exit_code: signal ? null : amount(json.exitCode),
      exit_signal: signal,
      failure: summary(json.failureReason) ?? summary(json.failureOrigin),
    },
  };
}

export const loadManifest = (folder: string): Loaded<Manifest> =>
  loadFile(manifestPath(folder), MAX_MANIFEST_BYTES, parseManifest);

/** What agent-tty would record on noticing that the host is dead. */
export function withoutHost(facts: TerminalFacts): TerminalFacts {
  const status = WITHOUT_HOST[facts.status];
  return { ...facts, status, failure: facts.status === 'running' ? 'the host died' : facts.failure };
}
