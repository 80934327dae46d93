import { on } from 'node:events';
import type { ScreenReport } from '../../model/schema/screen.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import type { Frame } from '../../protocol/frames.ts';
import { eventLogPath, terminalFolder } from '../../terminals/agent-tty/index.ts';
import { followerOf } from '../../terminals/followers.ts';
import type { ScreenUpdate } from '../../terminals/kind.ts';
import { loadRenderer } from '../../terminals/renderers/load.ts';
import type { Renderer, RendererName } from '../../terminals/renderers/renderer.ts';
import { patched, rowText } from '../../terminals/screen.ts';
import { downText } from '../../ui/host-text.ts';
import { caughtUpState, withDaemon } from '../daemon/fetch-state.ts';
import { UserError } from '../errors.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { homeOption, homeScope, rendererOption, requireRenderer, requireTerminal } from '../terminals.ts';

interface ScreenOptions {
  home?: string;
  renderer: RendererName;
  json?: boolean;
}

/** Follows a terminal until its current screen is known. */
async function currentScreen(terminal: Terminal, renderer: Renderer): Promise<ScreenUpdate> {
  const done = new AbortController();
  await followerOf(terminal, renderer, (update) => {
    const { status, progress } = update.log;
    if (process.stderr.isTTY)
      process.stderr.write(`\r\x1b[K${progress ? `Replaying… ${Math.round(progress * 100)}%` : ''}`);
    if (status !== 'replaying') done.abort(update);
  }).run(done.signal);
  return done.signal.reason as ScreenUpdate;
}

/** The same through the link to its host, whose daemon follows it. */
function farScreen(settings: Settings, terminal: Terminal, renderer: RendererName): Promise<ScreenUpdate> {
  const { host, kind, home, id, server_pid } = terminal;
  return withDaemon(settings, true, async (connection) => {
    const { hosts } = await caughtUpState(connection);
    const link = hosts[host ?? ''];
    if (link && link.state !== 'up') throw new UserError(`${host}: ${downText(link)}`);
    const frames = on(connection, 'frames', { close: ['close'] }) as AsyncIterable<[Frame[]]>;
    await connection.request({ op: 'follow', host, kind, home, terminal: id, server_pid, renderer });
    for await (const [group] of frames) {
      for (const frame of group) {
        if (frame.type !== 'screen') continue;
        if (frame.failure || frame.stale)
          throw new UserError(`${host}: ${frame.failure ?? 'its screen is out of date'}`);
        if (frame.log.status !== 'replaying') return frame;
      }
    }
    throw new UserError('the daemon went away');
  });
}

async function printScreen(settings: Settings, wanted: string, options: ScreenOptions): Promise<void> {
  const { renderer } = options;
  await requireRenderer(renderer);
  const terminal = await requireTerminal(settings, homeScope(settings.config, options.home), wanted);
  const { host, kind, id, home } = terminal;
  const place = kind === 'tmux' ? `pane ${id} at ${home}` : eventLogPath(terminalFolder(home, id));
  const source = host ? `${place} on ${host}` : place;
  const { log, patch } = host
    ? await farScreen(settings, terminal, renderer)
    : await currentScreen(terminal, await loadRenderer(renderer));
  const { status, seq, flaws } = log;
  if (status === 'pending') throw new UserError(`${id} has no Event Log yet`);
  if (status === 'collected') throw new UserError('Event Log collected — session no longer available');
  if (status === 'ended' && !patch) throw new UserError(`${source} has closed`);
  if (status === 'unreadable' || !patch) throw new UserError(`${source}: ${flaws.join('; ')}`);
  const screen = patched(null, patch);
  const text = screen.lines.map(rowText);
  for (const flaw of flaws) console.error(`${source}: ${flaw}`);
  if (options.json) printJson({ id, home, renderer, seq, flaws, text, ...screen } satisfies ScreenReport);
  else console.log('%s', text.join('\n'));
}

export function register(program: Command): void {
  program
    .command('screen')
    .description("print a terminal's current screen as text, a line for each row")
    .argument(
      '<id>',
      "the id of an agent-tty terminal, or of an agent session in tmux; a unique prefix or a session's title will do",
    )
    .addOption(homeOption())
    .addOption(rendererOption())
    .option('--json', 'print JSON, with the size, the cursor and the styles')
    .examples('mishkan-watch screen 01MAQ2EY', 'mishkan-watch screen 01MAQ2EY --json | jq .cursor')
    .run(printScreen);
}
