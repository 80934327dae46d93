import { setFlagsFromString } from 'node:v8';
import { Option } from 'commander';
import { Replica } from '../../protocol/replica.ts';
import type { Kind } from '../../ui/notify/kinds.ts';
import type { ViewerOptions } from '../../ui/run.ts';
import { openDialer } from '../daemon/dialer.ts';
import { keepHosts } from '../daemon/hosts.ts';
import { UserError } from '../errors.ts';
import { hostOption } from '../host-option.ts';
import { onOption } from '../notify/on-option.ts';
import { type Command, settingsFor } from '../program.ts';
import { startFolder } from '../start-folder.ts';

/** A small heap and a cheap compiler. Without them, an idle viewer is over its budget of CPU. */
const V8_FLAGS = ['--semi-space-growth-factor=1', '--heap-growing-percent=30', '--no-turbo-inlining'];

/** Runs the viewer on the daemon that the command line names. */
export async function view(command: Command, options: ViewerOptions = {}): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new UserError('the viewer requires an interactive terminal; for a pipe, use "snapshot" or "tail"');
  }
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const flags = command.optsWithGlobals<
    Pick<ViewerOptions, 'theme' | 'demo'> & { notify?: boolean; on?: Kind[] }
  >();
  const demo = flags.demo ? await (await import('../../demo/demo.ts')).startDemo() : null;
  const settings = demo?.settings ?? settingsFor(command);
  // The viewer's code loads while a daemon starts, or else while the snapshot is built. It must not load between
  // connecting and subscribing, or the daemon would take the silence for a wish for the whole state.
  const loadViewer = () => import('../../ui/run.ts');
  const dialer = await openDialer(settings, { shared: !demo, whileStarting: loadViewer });
  const replica = keepHosts(new Replica(dialer.dial, { brief: true }), settings);
  try {
    const { runViewer } = await loadViewer();
    const { homeScope } = await import('../terminals.ts');
    const { jump } = await import('../move-client.ts');
    const dashboard = { homes: homeScope(settings.config), demo: flags.demo, jump };
    await runViewer(replica, {
      theme: flags.theme,
      demo: flags.demo,
      notifier:
        flags.notify || flags.on
          ? (await import('../notify/viewer.ts')).viewerNotifier(settings, flags.on)
          : undefined,
      cwd: startFolder,
      dashboard,
      ...options,
    });
  } finally {
    replica.close();
    await dialer.close();
    demo?.close();
  }
}

export function register(program: Command): void {
  program
    .option('--demo', 'watch a scripted team of agents in a temporary folder; your own files are not read')
    .option('--notify', 'ring and send a desktop notification when a session comes to need you')
    .addOption(onOption('what --notify tells of (default: waiting,failed)'))
    .option('--no-autostart', 'start no daemon: the viewer and tail wait for one, and summary fails')
    .addOption(
      hostOption(
        'also watch this ssh destination or host of config.json; repeatable. usage and sessions report on it instead',
      ).conflicts('demo'),
    )
    .addOption(
      new Option('--theme <name>', "the viewer's colours").choices(['dark', 'light']).env('MISHKAN_THEME'),
    )
    .helpCommand(true)
    .hook('preSubcommand', (_, command) => {
      if (program.opts().on && !['notify', 'dashboard'].includes(command.name()))
        throw new UserError(`--on chooses notifications, and does not go with "${command.name()}"`, 2);
      if (program.opts().demo)
        throw new UserError(`--demo opens the main view, and does not go with "${command.name()}"`, 2);
    });
  // With an action of its own, the program would take a mistyped command for an argument and suggest nothing.
  if (program.parseOptions(process.argv.slice(2)).operands.length > 0) return;
  program.action(() => view(program));
}
