import { setFlagsFromString } from 'node:v8';
import { Replica } from '../protocol/replica.ts';
import type { Kind } from '../ui/notify/kinds.ts';
import type { ViewerOptions } from '../ui/run.ts';
import { openDialer } from './daemon/dialer.ts';
import { keepHosts } from './daemon/hosts.ts';
import { UserError } from './errors.ts';
import { type Command, settingsFor } from './program.ts';
import { startFolder } from './start-folder.ts';

/** A small heap and a cheap compiler. Without them, an idle viewer is over its budget of CPU. */
const V8_FLAGS = ['--semi-space-growth-factor=1', '--heap-growing-percent=30', '--no-turbo-inlining'];

/** Runs the viewer on the daemon that the command line names. */
export async function openViewer(command: Command, options: ViewerOptions = {}): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new UserError('the viewer requires an interactive terminal; for a pipe, use "snapshot" or "tail"');
  }
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  const flags = command.optsWithGlobals<
    Pick<ViewerOptions, 'theme' | 'demo'> & { notify?: boolean; on?: Kind[] }
  >();
  const demo = flags.demo ? await (await import('../demo/demo.ts')).startDemo() : null;
  const settings = demo?.settings ?? settingsFor(command);
  // The viewer's code loads while a daemon starts, or else while the snapshot is built. It must not load between
  // connecting and subscribing, or the daemon would take the silence for a wish for the whole state.
  const loadViewer = () => import('../ui/run.ts');
  const dialer = await openDialer(settings, { shared: !demo, whileStarting: loadViewer });
  const replica = keepHosts(new Replica(dialer.dial, { brief: true }), settings);
  try {
    const { runViewer } = await loadViewer();
    const { homeScope } = await import('./terminals.ts');
    const { jump } = await import('./move-client.ts');
    const dashboard = { homes: homeScope(settings.config), demo: flags.demo, jump };
    await runViewer(replica, {
      theme: flags.theme,
      demo: flags.demo,
      notifier:
        flags.notify || flags.on
          ? (await import('./notify/viewer.ts')).viewerNotifier(settings, flags.on)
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
