import { GHOSTTY_PACKAGE } from './ghostty.ts';
import { loadRenderer } from './load.ts';
import { DEFAULT_RENDERER, type RendererName } from './renderer.ts';

export type RendererReadiness = { ready: true } | { ready: false; cause: string; remedy: string };

/** For the daemon, which must not load native code. If the package then fails to load, its follower says why. */
export const findPackage = (): string => import.meta.resolve(GHOSTTY_PACKAGE);

export async function checkRenderer(
  name: RendererName,
  load: (name: RendererName) => unknown = loadRenderer,
): Promise<RendererReadiness> {
  try {
    // The default is part of the bundle.
    if (name !== DEFAULT_RENDERER) await load(name);
    return { ready: true };
  } catch (error) {
    const [cause] = (error as Error).message.split(/ imported from |\. |\n/);
    return {
      ready: false,
      cause: `the ${name} renderer is not available (${cause})`,
      remedy:
        `Install it beside mishkan-watch with \`npm install ${GHOSTTY_PACKAGE}\` (add -g for a global install); ` +
        `it is built for Linux and macOS on x64 and arm64. Or leave out --renderer to use ${DEFAULT_RENDERER}.`,
    };
  }
}
