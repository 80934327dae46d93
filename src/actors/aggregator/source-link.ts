import type { MessagePort } from 'node:worker_threads';
import type { Cursor } from '../../state/cursors.ts';
import type { Orders, Target } from '../hub.ts';

export interface Briefing {
  projects(): string[];
  terminalHomes(): string[];
  targetOf(cursor: Cursor): Target;
}

/** The orders that one source has yet to get or to carry out. It outlives the source's incarnations. */
export class SourceLink {
  private port: MessagePort | undefined;
  private readonly files = new Map<string, Cursor | null>();
  private due = false;
  private refresh = false;
  private version = 0;
  private deliver: ((orders: Orders) => void) | undefined;
  private waiting: { version: number; resolve(): void }[] = [];
  private degraded = false;

  constructor(private readonly briefing: Briefing) {}

  /** A new incarnation knows nothing. Whatever the last one still had on its way is dropped with its port. */
  attach(port: MessagePort, cursors: Cursor[]): void {
    this.port?.close();
    this.port = port;
    this.deliver = undefined;
    this.files.clear();
    for (const cursor of cursors) this.files.set(cursor.file.path, cursor);
    this.order();
  }

  next(): Promise<Orders> {
    return new Promise((resolve) => {
      this.deliver = resolve;
      this.send();
    });
  }

  order(): void {
    if (!this.due) queueMicrotask(() => this.send());
    this.due = true;
  }

  orderFile(path: string, cursor: Cursor | null): void {
    this.files.set(path, cursor);
    this.order();
  }

  /** Resolves once the source has carried out all that is asked of it now, or has been given up on. */
  settle(refresh: boolean): Promise<void> {
    if (this.degraded) return Promise.resolve();
    this.refresh ||= refresh;
    this.order();
    return new Promise((resolve) => this.waiting.push({ version: this.version + 1, resolve }));
  }

  settled(version: number): void {
    for (const waiter of this.waiting) if (waiter.version <= version) waiter.resolve();
    this.waiting = this.waiting.filter((waiter) => waiter.version > version);
  }

  setDegraded(degraded: boolean): void {
    this.degraded = degraded;
    if (degraded) this.settled(Infinity);
  }

  private send(): void {
    if (!this.due || !this.deliver) return;
    const files = [...this.files];
    this.deliver({
      version: ++this.version,
      refresh: this.refresh,
      projects: this.briefing.projects(),
      terminalHomes: this.briefing.terminalHomes(),
      targets: files.flatMap(([, cursor]) => (cursor ? [this.briefing.targetOf(cursor)] : [])),
      dropped: files.flatMap(([path, cursor]) => (cursor ? [] : [path])),
    });
    this.files.clear();
    this.deliver = undefined;
    this.due = false;
    this.refresh = false;
  }
}
