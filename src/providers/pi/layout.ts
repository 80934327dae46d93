import { basename } from 'node:path';

export const expandHome = (path: string, home: string): string => path.replace(/^~(?=\/|$)/, () => home);

/** The name of the folder that holds a project's sessions. It is lossy: `my/site` and `my-site` share one. */
export const folderNameOf = (cwd: string): string => `--${cwd.slice(1).replace(/[/\\:]/g, '-')}--`;

/** Extensions keep their subagents' files in folders with other names, or deeper down. */
export const isProjectFolder = (folder: string): boolean => basename(folder).startsWith('-');

/** The id in the name of a session's file, which follows the time of its start. */
export const idInName = (path: string): string | undefined =>
  /^\d{4}-[\dT-]+Z_(.+)\.jsonl$/.exec(basename(path))?.[1];
