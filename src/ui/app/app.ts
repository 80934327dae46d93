import type { Replica } from '../../protocol/replica.ts';
import { Help } from '../dialogs/help.ts';
import type { Drawing, InkRoot } from '../dialogs/ink-root.tsx';
import { EventLog } from '../model/event-log.ts';
import { Labels } from '../model/labels.ts';
import { Reading } from '../model/reading.ts';
import { SessionIndex } from '../model/session-index.ts';
import { View } from '../model/view.ts';
import { Painter } from '../paint/painter.ts';
import { Theme } from '../paint/theme.ts';
import type { AppApi, Binding, Dialog, Layout, Overlay, Page, Widget } from '../page.ts';
import { presentParts } from '../page.ts';
import { bodyOf, compose, contains } from './compose.ts';
import { FrameScheduler } from './frame-scheduler.ts';
import type { Input } from './input.ts';
import { appKeys, bindingFor, footer, FOOTER_FROM_ROWS } from './keys.ts';
import { type Placement, placementOf } from './layout.ts';
import { banner, connectingMessage, linkWarning, tooSmallMessage, noticeLines } from './notices.ts';
import type { Tty } from './tty.ts';

const IDLE_MS = 250;
const NOTICE_MS = 2500;
const NOTHING_PLACED: Placement = { widgets: [], dividers: [] };
const URGENT_PATH = /^\/sessions\/([^/]+)(?:$|\/(status|attention)(?:\/|$))/;

/** Whether a patch has changed a session's status, or brought a live session. */
function isUrgent(path: string, { state }: Replica): boolean {
  const match = URGENT_PATH.exec(path);
  return match !== null && (match[2] !== undefined || state?.sessions[match[1] ?? '']?.status !== 'ended');
}

/** The page that shows when no other is open. */
export interface MainPage extends Page {
  readonly project: string | null;
}

/** Runs pages on a terminal: routes input to them, and paints them when something has changed. */
export class App implements AppApi {
  private readonly log: EventLog;
  private readonly index = new SessionIndex();
  private readonly reading = new Reading((mark) => this.replica.send({ op: 'seen', ...mark }));
  private readonly scheduler = new FrameScheduler(() => this.guarded(() => this.paint()) ?? IDLE_MS);
  private readonly labels: Labels;
  private readonly painter: Painter;
  private readonly mainPage: MainPage;
  /** The pages over the main one. The last shows. */
  private openPages: Page[] = [];
  private dialog: Dialog | null = null;
  private notice = { text: '', untilMs: 0 };
  private placement = NOTHING_PLACED;
  private ink: InkRoot | undefined;
  private drawing: Drawing | null = null;
  /** Tells whether anything has moved since the last frame. */
  private geometry = '';

  private readonly keys = appKeys({
    help: () => this.showDialog(new Help(this.bindings, this.page.legend, () => this.showDialog(null))),
    quit: () => this.quit(),
    suspend: () => this.tty.suspend(),
    resync: () => {
      this.replica.send({ op: 'sync' });
      this.replica.send({ op: 'resync' });
      this.painter.invalidate();
      this.notify('Asked the daemon for a fresh snapshot');
    },
    switchTheme: () => {
      const { name, depth } = this.painter.theme;
      this.painter.theme = new Theme(name === 'dark' ? 'light' : 'dark', depth);
      this.painter.invalidate();
    },
    switchMouse: () => {
      this.tty.setMouse(!this.tty.mouse);
      this.notify(
        this.tty.mouse ? 'The mouse scrolls and clicks' : 'The mouse selects text; M takes it back',
      );
    },
  });

  constructor(
    readonly replica: Replica,
    private readonly tty: Tty,
    theme: Theme,
    createMainPage: (app: AppApi) => MainPage,
    readonly quit: (error?: Error) => void,
  ) {
    this.painter = new Painter((text) => tty.write(text), theme);
    this.log = new EventLog(replica, () => this.repaintSoon());
    this.labels = new Labels(replica, () => this.repaintSoon());
    this.mainPage = createMainPage(this);
    replica.on('change', (paths) => {
      this.index.markPatched(paths);
      if (!paths) this.scheduler.now();
      else this.scheduler.soon(paths.some((path) => isUrgent(path, replica)));
    });
    tty.on('input', this.receive);
    tty.on('invalidated', () => {
      this.painter.invalidate();
      this.repaint();
    });
    this.repaint();
  }

  repaint(): void {
    this.scheduler.now();
  }

  repaintSoon(): void {
    this.scheduler.soon();
  }

  show(page: Page | null): void {
    this.setPages(page ? [page] : []);
  }

  push(page: Page): void {
    this.setPages([...this.openPages, page]);
  }

  back(): void {
    this.setPages(this.openPages.slice(0, -1));
  }

  showDialog(dialog: Dialog | null): void {
    this.dialog = dialog;
    this.repaint();
  }

  notify(text: string, durationMs = NOTICE_MS): void {
    this.notice = { text, untilMs: Date.now() + durationMs };
    this.repaint();
  }

  copy(text: string): void {
    this.tty.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  }

  close(): void {
    this.scheduler.stop();
    this.place(NOTHING_PLACED);
    for (const page of this.openPages) page.close?.();
    this.ink?.close();
  }

  private setPages(pages: Page[]): void {
    // Now, so that the old page's widgets let go of the daemon's screen frames before the new one asks for them.
    this.place(NOTHING_PLACED);
    for (const page of this.openPages) if (!pages.includes(page)) page.close?.();
    this.openPages = pages;
    this.showDialog(null);
  }

  private get page(): Page {
    return this.openPages.at(-1) ?? this.mainPage;
  }

  private get bindings(): Binding[] {
    return [...this.page.bindings, ...this.keys];
  }

  private view(): View | null {
    const { state } = this.replica;
    if (!state) return null;
    const { log, tty, mainPage, index, reading, labels } = this;
    return new View(
      state,
      log.events(state),
      tty.size,
      mainPage.project,
      index,
      reading,
      log.want,
      labels.of,
    );
  }

  /** An error in a page quits the viewer normally, so that its caller can clean up. */
  private guarded<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      return void this.quit(error as Error);
    }
  }

  private readonly receive = (input: Input): void => {
    this.guarded(() => {
      if (input.kind === 'key') this.press(input.key);
      else if (input.kind === 'paste') this.paste(input);
      else this.point(input);
    });
    this.repaint();
  };

  private paste({ text, orKeys }: Extract<Input, { kind: 'paste' }>): void {
    if (!this.dialog && this.page.paste?.(text)) return;
    if (orKeys) orKeys.forEach(this.receive);
    else this.notify('The paste was ignored: only a filter or a search takes text');
  }

  private point(mouse: Extract<Input, { x: number }>): void {
    const view = this.view();
    const target = this.placement.widgets.find(({ rect }) => contains(rect, mouse));
    if (!view || !target) return;
    if (this.dialog) {
      const rect = this.drawing?.rect;
      if (!rect || !contains(rect, mouse)) return this.showDialog(null);
      return mouse.kind === 'wheel' ? this.dialog.wheel(mouse.rows) : this.dialog.click?.(mouse.y - rect.y);
    }
    const body = bodyOf(target);
    if (mouse.kind === 'wheel') target.widget.wheel?.(view, mouse.rows);
    else target.widget.click?.(view, mouse.x - body.x, mouse.y - body.y);
  }

  private press(key: string): void {
    const view = this.view();
    // These two work even while text is typed or a dialog is open.
    if (key === 'ctrl+c' || (!view && key === 'q')) return this.quit();
    if (key === 'ctrl+z') return this.tty.suspend();
    if (!view) return;
    if (this.dialog) this.dialog.press(key);
    else if (!this.page.capture?.(key, view)) bindingFor(this.bindings, key, view)?.run(view, key);
  }

  /** The page, with the app's own rows under it. */
  private layout(view: View): Layout {
    const row = (id: string, draw: Widget['draw']): Layout => ({ widget: { id, draw }, size: 1 });
    const warning = linkWarning(this.replica.link, view);
    const notice = view.isBefore(this.notice.untilMs) ? noticeLines(this.notice.text, view.size.width) : [];
    const hasFooter = this.openPages.length > 0 || view.size.height >= FOOTER_FROM_ROWS;
    return {
      column: presentParts(
        this.page.layout(view),
        !!warning && row('link', (_, { width }) => [banner(warning, width)]),
        notice.length > 0
          ? { widget: { id: 'footer', draw: () => notice }, size: notice.length }
          : hasFooter &&
              row('footer', (_, { width }) => [footer(this.bindings, view, width, this.page.isTyping)]),
      ),
    };
  }

  private place(placement: Placement, overlay: Overlay | null = null): void {
    for (const { widget } of this.placement.widgets)
      if (!placement.widgets.some((item) => item.widget === widget)) widget.hidden?.();
    this.placement = placement;
    this.drawing = overlay && this.drawOverlay(overlay);
    const rects = placement.widgets.map(({ widget, rect }) => [widget.id, rect]);
    const geometry = JSON.stringify([rects, this.drawing?.rect]);
    if (geometry !== this.geometry) this.painter.invalidate();
    this.geometry = geometry;
  }

  /** Null until Ink has loaded. Ink and React take 70 ms for that, so they wait for the first overlay. */
  private drawOverlay(overlay: Overlay): Drawing | null {
    if (this.ink) return this.ink.draw(overlay, this.tty.size);
    void import('../dialogs/ink-root.tsx').then(({ InkRoot }) => {
      this.ink ??= new InkRoot();
      this.repaint();
    }, this.failToDraw.bind(this));
    return null;
  }

  private failToDraw(): void {
    if (!this.dialog) return;
    this.showDialog(null);
    this.notify('The program has been upgraded or removed: start it again to see this');
  }

  /** Returns the milliseconds until the next frame is due if nothing happens, as for a clock. */
  private paint(): number {
    const view = this.view();
    const { size } = this.tty;
    const tooSmall = tooSmallMessage(size);
    if (tooSmall || !view) {
      this.place(NOTHING_PLACED, tooSmall ?? connectingMessage(this.replica.link));
      const background = { id: 'background', rect: { x: 0, y: 0, ...size }, lines: [] };
      this.painter.paint(this.drawing ? [background, { id: 'message', ...this.drawing }] : [background]);
      return IDLE_MS;
    }
    this.place(placementOf(this.layout(view), size), this.dialog?.content(size));
    this.painter.paint(compose(view, this.placement, this.drawing));
    // A timer can fire a millisecond early, and would then draw the same second again.
    return view.nextFrameInMs + 2;
  }
}
