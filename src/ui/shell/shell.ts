import type { Replica } from '../../protocol/replica.ts';
import { EventLog } from '../model/event-log.ts';
import { View } from '../model/view.ts';
import { Painter } from '../paint/painter.ts';
import { Theme } from '../paint/theme.ts';
import {
  type Binding,
  type Host,
  type Layout,
  type Overlay,
  type Pane,
  panesOf,
  present,
  type Screen,
} from '../screen.ts';
import { bodyOf, compose, paneAt, picture, type Placed } from './compose.ts';
import { Help } from './help.ts';
import type { Input } from './input.ts';
import { bindingFor, footer, FOOTER_FROM_ROWS, shellKeys } from './keys.ts';
import { banner, centred, linkTrouble, obstacle } from './notices.ts';
import { Pacer } from './pacer.ts';
import { type Placement, type Scene, Stage } from './stage.tsx';
import type { Tty } from './tty.ts';

const IDLE_MS = 1000;
const NOTICE_MS = 2500;

/** The screen that is there when no other is. */
export interface Home extends Screen {
  readonly project: string | null;
}

/** Runs screens on a terminal: routes input to them, and paints them when something has changed. */
export class Shell implements Host {
  private readonly log = new EventLog();
  private readonly pacer = new Pacer(() => this.guarded(() => this.paint()) ?? IDLE_MS);
  private readonly painter: Painter;
  private readonly stage: Stage;
  private readonly home: Home;
  private mode: Screen | null = null;
  private overlay: Overlay | null = null;
  private notice = { text: '', untilMs: 0 };
  private placement: Placement | null = null;
  private placed: Placed[] = [];

  private readonly keys = shellKeys({
    help: () => this.float(new Help(this.bindings, this.screen.legend, () => this.float(null))),
    quit: () => this.quit(),
    suspend: () => this.tty.suspend(),
    resync: () => {
      this.replica.send({ op: 'sync' });
      this.replica.send({ op: 'resync' });
      this.painter.forget();
      this.notify('Asked the daemon for a fresh snapshot');
    },
    switchTheme: () => {
      const { name, depth } = this.painter.theme;
      this.painter.theme = new Theme(name === 'dark' ? 'light' : 'dark', depth);
      this.painter.forget();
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
    createHome: (host: Host) => Home,
    readonly quit: (error?: Error) => void,
  ) {
    this.painter = new Painter((text) => tty.write(text), theme);
    this.stage = new Stage(tty.stdin, (input) => this.receive(input));
    this.home = createHome(this);
    replica.on('change', (paths) => {
      this.log.note(paths);
      if (paths) this.pacer.soon();
      else this.pacer.now();
    });
    tty.on('spoiled', () => {
      this.painter.forget();
      this.repaint();
    });
    this.repaint();
  }

  repaint(): void {
    this.pacer.now();
  }

  repaintPane(pane: Pane): void {
    const [view, item] = [this.view(), this.placed.find((placed) => placed.pane === pane)];
    if (!view || !item || this.overlay || this.pacer.imminent) return this.repaint();
    this.guarded(() => this.painter.paint([picture(view, item, this.placement?.dividers ?? [])]));
  }

  show(screen: Screen | null): void {
    this.mode?.close?.();
    this.mode = screen;
    this.float(null);
  }

  float(overlay: Overlay | null): void {
    this.overlay = overlay;
    this.repaint();
  }

  notify(text: string): void {
    this.notice = { text, untilMs: Date.now() + NOTICE_MS };
    this.repaint();
  }

  close(): void {
    this.pacer.stop();
    this.mode?.close?.();
    this.stage.close();
  }

  private get screen(): Screen {
    return this.mode ?? this.home;
  }

  private get bindings(): Binding[] {
    return [...this.screen.bindings, ...this.keys];
  }

  private view(): View | null {
    const { state } = this.replica;
    return state && new View(state, this.log.events(state), this.tty.size, this.home.project);
  }

  /** A fault in a screen ends the viewer in order, so that its caller can clean up. */
  private guarded<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      return void this.quit(error as Error);
    }
  }

  private receive(input: Input): void {
    this.guarded(() => {
      const view = this.view();
      if (input.kind === 'key') return this.press(input.key, view);
      const target = paneAt(this.placed, input.x, input.y);
      if (!view || !target) return;
      if (this.overlay && target.pane !== this.overlay) return this.float(null);
      const body = bodyOf(target);
      if (input.kind === 'wheel') target.pane.wheel?.(view, input.rows);
      else target.pane.click?.(view, input.x - body.x, input.y - body.y);
    });
    this.repaint();
  }

  private press(key: string, view: View | null): void {
    // These two work even while text is typed or an overlay is open.
    if (key === 'ctrl+c' || (!view && key === 'q')) return this.quit();
    if (key === 'ctrl+z') return this.tty.suspend();
    if (!view) return;
    if (this.overlay) this.overlay.press(key, view);
    else if (!this.screen.capture?.(key, view)) bindingFor(this.bindings, key, view)?.run(view, key);
  }

  /** The screen, with the shell's own rows under it. */
  private layout(view: View): Layout {
    const row = (id: string, draw: Pane['draw']): Layout => ({ pane: { id, draw }, size: 1 });
    const trouble = linkTrouble(this.replica.link, view.nowMs);
    const notice = view.nowMs < this.notice.untilMs && this.notice.text;
    const hasFooter = notice || this.mode !== null || view.size.height >= FOOTER_FROM_ROWS;
    return {
      column: present(
        this.screen.layout(view),
        !!trouble && row('link', (_, { width }) => [banner(trouble, width)]),
        !!hasFooter &&
          row('footer', (_, { width }) => [
            notice ? banner(notice, width) : footer(this.bindings, view, width),
          ]),
      ),
    };
  }

  private place(scene: Scene): Placement {
    const placement = this.stage.place(scene);
    if (placement !== this.placement) this.painter.forget();
    return (this.placement = placement);
  }

  private paintMessage(sentences: string[]): void {
    const { size } = this.tty;
    // Ink has to be mounted all the same, as it reads the keys.
    this.place({ size, layout: { column: [] }, overlay: null });
    this.placed = [];
    this.painter.paint([{ id: 'message', rect: { x: 0, y: 0, ...size }, lines: centred(sentences, size) }]);
  }

  /** Returns the time until the picture changes by itself. */
  private paint(): number {
    const view = this.view();
    const message = obstacle(this.replica.link, view !== null, this.tty.size);
    if (message || !view) {
      this.paintMessage(message ?? []);
      return IDLE_MS;
    }
    const { overlay } = this;
    const layout = this.layout(view);
    const floating = overlay && { id: overlay.id, ...overlay.size(view) };
    const placement = this.place({ size: view.size, layout, overlay: floating });
    this.placed = [...panesOf(layout), ...(overlay ? [overlay] : [])].flatMap((pane) => {
      const rect = placement.panes.get(pane.id);
      return rect ? { pane, rect, floats: pane === overlay } : [];
    });
    this.painter.paint(compose(view, this.placed, placement));
    // A timer can fire a millisecond early, and would then draw the same second again.
    return view.wakeAtMs - view.nowMs + 2;
  }
}
