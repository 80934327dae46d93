import type { Size } from '../size.ts';
import type { Screen } from '../../model/schema/screen.ts';

export const RENDERER_NAMES = ['xterm', 'libghostty-vt'] as const;
export type RendererName = (typeof RENDERER_NAMES)[number];
export const DEFAULT_RENDERER = 'xterm' satisfies RendererName;

/** Output to interpret, or a new size. */
export type Step = string | Size;

/** A terminal emulator. Nothing but cells comes out of it: no title, no clipboard write, no reply to a query. */
export interface Renderer {
  /** Starts over with an empty screen. It comes before any other call. */
  reset(size: Size): void | Promise<void>;
  feed(steps: Step[]): void | Promise<void>;
  snapshot(): Screen | Promise<Screen>;
}
