import { GHOSTTY_PACKAGE, GhosttyRenderer } from './ghostty.ts';
import { DEFAULT_RENDERER, type Renderer, type RendererName } from './renderer.ts';

/** Rejects if its package is missing, or was not built for this machine. */
export async function loadRenderer(name: RendererName): Promise<Renderer> {
  if (name === DEFAULT_RENDERER) return new (await import('./xterm.ts')).XtermRenderer();
  return new GhosttyRenderer(await import(GHOSTTY_PACKAGE));
}
