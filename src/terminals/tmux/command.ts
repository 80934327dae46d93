import { summary } from '../../formats/text.ts';
import { run } from '../../os/run.ts';

/** tmux answers in milliseconds, unless its server is stopped or hung. */
export const TMUX_DEADLINE_MS = 2000;

/** A 1000x1000 screen with two 24-bit colours in every cell. */
const MAX_OUTPUT_BYTES = 48 * 2 ** 20;
const GONE = /^(can't find pane|no server running|error connecting|server exited|lost server)/;

export type TmuxResult =
  | { status: 'ok'; output: string }
  /** `gone`: the server or the pane no longer exists. `missing`: tmux is not on the PATH. */
  | { status: 'gone' | 'missing' | 'failed'; cause: string };

/** Runs one command line on a server. None of the commands used here attaches a client or starts a server. */
export async function tmux(
  socket: string,
  args: string[],
  signal = AbortSignal.timeout(TMUX_DEADLINE_MS),
): Promise<TmuxResult> {
  // Without -u, tmux prints underscores for all but ASCII when the locale is not UTF-8, as in a service.
  const ran = await run('tmux', ['-u', '-S', socket, ...args], { signal, maxOutputBytes: MAX_OUTPUT_BYTES });
  if (ran.status === 'ok') return { status: 'ok', output: ran.stdout };
  if (ran.status === 'missing') return { status: 'missing', cause: 'tmux is not on the PATH' };
  if (ran.status === 'late') return { status: 'failed', cause: 'tmux does not answer' };
  const cause = summary(ran.stderr) ?? `tmux failed (${ran.code})`;
  return { status: GONE.test(cause) ? 'gone' : 'failed', cause };
}

/** A format for `-F` that prints these variables on a line. Only the last may hold a tab. */
export const formatOf = (variables: readonly string[]): string =>
  variables.map((name) => `#{${name}}`).join('\t');

/** The lines that such a format gave. One with too few fields is the rest of a name with a line break in it. */
export function parseRows<Name extends string>(
  variables: readonly Name[],
  output: string,
): Record<Name, string>[] {
  return output
    .split('\n')
    .map((line) => line.split('\t'))
    .filter((fields) => fields.length >= variables.length)
    .map(
      (fields) => Object.fromEntries(variables.map((name, at) => [name, fields[at]])) as Record<Name, string>,
    );
}
