import type { RendererName } from '../../terminals/renderers/renderer.ts';
import { Dashboard } from '../../ui/mirror/dashboard.ts';
import { keyTable } from '../../ui/mirror/keys.ts';
import { jump } from '../move-client.ts';
import { type Command, settingsFor } from '../program.ts';
import { homeOption, homeScope, rendererOption, requireRenderer, requireTerminal } from '../terminals.ts';
import { openViewer } from '../open-viewer.ts';

interface Options {
  all?: boolean;
  session?: string;
  home?: string;
  renderer: RendererName;
}

function keysHelp(): string {
  const rows = [...keyTable(), ['?', 'Help'], ['q ctrl+c', 'Quit']];
  return `\nKeys:\n${rows.map(([keys, help]) => `  ${keys?.padEnd(17)}${help}`).join('\n')}`;
}

export function register(program: Command): void {
  program
    .command('dashboard')
    .description(
      'watch what your agents are doing in their shells: a live, read-only view of their tmux panes and agent-tty terminals',
    )
    .option('--all', 'also list terminals that have exited or failed')
    .option(
      '--session <id>',
      "start on this terminal, or on this agent session's pane; a unique prefix or a session's title will do",
    )
    .addOption(homeOption())
    .addOption(rendererOption())
    .addHelpText('after', keysHelp)
    .examples('mishkan-watch dashboard', 'mishkan-watch dashboard --all --session 01MAQ2EY')
    .action(async ({ all, session, home, renderer }: Options, command: Command) => {
      const settings = settingsFor(command);
      const homes = homeScope(settings.config, home);
      await requireRenderer(renderer);
      const selected = session === undefined ? null : await requireTerminal(settings, homes, session);
      const dashboard = { homes, all, renderer, jump };
      await openViewer(command, {
        dashboard,
        start: (app) => new Dashboard(app, dashboard, { selected, fromTabs: false }),
      });
    });
}
