/** The same for each spelling that macOS has for a folder: with composed or decomposed accents, and /tmp as /private/tmp. */
export const folderKey = (path: string): string =>
  path.normalize().replace(/^\/private(?=\/(?:tmp|var|etc)(?:\/|$))/, '');
