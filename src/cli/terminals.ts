import { Option } from 'commander';
import type { Config } from '../actors/config.ts';
import { plainText } from '../formats/text.ts';
import { farKey, splitKey } from '../model/far.ts';
import { findSession } from '../model/find-session.ts';
import type { Terminal } from '../model/schema/terminal.ts';
import { AgentTtyLister, resolveHome, terminalFolder } from '../terminals/agent-tty/index.ts';
import { describeHomes, findTerminal, type HomeScope, inHomes, paneTerminalOf } from '../terminals/list.ts';
import { checkRenderer } from '../terminals/renderers/readiness.ts';
import { DEFAULT_RENDERER, RENDERER_NAMES, type RendererName } from '../terminals/renderers/renderer.ts';
import { fetchState } from './daemon/fetch-state.ts';
import { UserError } from './errors.ts';
import { whyNoPane } from './move-client.ts';
import type { Settings } from './settings.ts';
import { fullPath } from './start-folder.ts';

/** `home` is the value of `--home`. */
export const homeScope = (config: Config, home?: string): HomeScope => ({
  home: resolveHome(home ?? config.terminalHome),
  onlyHome: home !== undefined,
});

/** The pane with this id or key, such as `%3`, the terminal ID@HOST, or the pane of the session with this id, prefix or title. */
async function requirePane(settings: Settings, wanted: string, notAgentTty: string): Promise<Terminal> {
  const state = await fetchState(settings, { anySince: true });
  if (wanted.startsWith('%')) {
    const matches = Object.entries(state.panes).filter(
      ([key, { id, host }]) => wanted === (host ? farKey(id, host) : id) || wanted === key,
    );
    const [first, second] = matches;
    if (!first) throw new UserError(`no session runs in a pane with the id "${wanted}"`);
    if (second) throw new UserError(`"${wanted}" is ambiguous: ${matches.map(([key]) => key).join(', ')}`);
    return first[1];
  }
  const far = splitKey(wanted);
  const onHost = Object.values(state.terminals).filter(({ host }) => far && host === far.host);
  const terminal = findTerminal(Object.fromEntries(onHost.map((each) => [each.id, each])), far?.id ?? '');
  if (typeof terminal !== 'string') return terminal;
  const found = findSession(state.sessions, wanted);
  if (typeof found === 'string') throw new UserError(`${notAgentTty}\n${found}`);
  const [id, session] = found;
  const pane = paneTerminalOf(state, session);
  if (!pane) throw new UserError(`${session.title ?? id}: ${await whyNoPane(session)}`);
  return pane;
}

/** The terminal that an id or a prefix names. agent-tty's come first, and straight from the files. */
export async function requireTerminal(
  settings: Settings,
  homes: HomeScope,
  wanted: string,
): Promise<Terminal> {
  const lister = new AgentTtyLister({ ...settings.config, terminalHome: homes.home });
  lister.scan([], true);
  const inScope = Object.entries(lister.terminals).filter(([, terminal]) => inHomes(terminal, homes));
  const found = findTerminal(Object.fromEntries(inScope), wanted);
  if (typeof found !== 'string') return found;
  const broken = lister.problems.find((problem) => problem.startsWith(terminalFolder(homes.home, wanted)));
  const message = plainText(broken ?? `${found}; looked in ${describeHomes(homes)}`);
  const ambiguous = inScope.some(([key]) => key.toUpperCase().startsWith(wanted.toUpperCase()));
  if (broken || ambiguous || homes.onlyHome) throw new UserError(message);
  return requirePane(settings, plainText(wanted), message);
}

export async function requireRenderer(name: RendererName): Promise<void> {
  const readiness = await checkRenderer(name);
  if (!readiness.ready) throw new UserError(`${readiness.cause}\n${readiness.remedy}`);
}

export const homeOption = (): Option =>
  new Option(
    '--home <dir>',
    'only this agent-tty home (default: $AGENT_TTY_HOME, else ~/.agent-tty, and the registered homes)',
  ).argParser((path) => fullPath(path));

export const rendererOption = (): Option =>
  new Option('--renderer <name>', 'the terminal emulator that replays the log')
    .choices(RENDERER_NAMES)
    .default(DEFAULT_RENDERER);
