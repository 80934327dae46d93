import type { Replica } from '../protocol/replica.ts';
import { Theme, type ThemeName } from './paint/theme.ts';
import type { AppApi, Page } from './page.ts';
import { App } from './app/app.ts';
import { colourDepth, Tty } from './app/tty.ts';
import { type Notifier, OccasionWatch } from './notify/watch.ts';
import { keepWindowTitle } from './notify/window-title.ts';
import type { TabsOptions } from './tabs/navigation.ts';
import { Tabs } from './tabs/tabs.ts';

export interface ViewerOptions extends TabsOptions {
  theme?: ThemeName;
  /** Without one, nothing rings and no notification is sent. */
  notifier?: Notifier;
  /** A page to open at once, in place of the tabs. */
  start?: (app: AppApi) => Page;
}

/** Some terminals say in COLORFGBG what their background is: 7 and 15 are white. */
const themeOfTerminal = (): ThemeName => (/;(7|15)$/.test(process.env.COLORFGBG ?? '') ? 'light' : 'dark');

/** Shows a replica on this process's terminal, until the user quits or a signal ends it. */
export async function runViewer(replica: Replica, options: ViewerOptions = {}): Promise<void> {
  const theme = new Theme(options.theme ?? themeOfTerminal(), colourDepth(process.stdout));
  const tty = new Tty(process.stdin, process.stdout);
  const releaseTitle = keepWindowTitle(replica, (title) => tty.setTitle(title));
  const watch = options.notifier && new OccasionWatch(replica, options.notifier);
  let app: App | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const quit = (error?: Error): void => (error ? reject(error) : resolve());
      tty.on('end', quit);
      app = new App(replica, tty, theme, (app) => new Tabs(app, options), quit);
      if (options.start) app.show(options.start(app));
    });
  } finally {
    releaseTitle();
    watch?.close();
    app?.close();
    tty.close();
  }
}
