import { statSync } from 'node:fs';
import { join } from 'node:path';
import { orElse } from './load.ts';
import type { Backend } from './watch-backend.ts';

export interface FolderListener {
  /** `isEntryChange` is true if the path may have been created, removed or renamed, not merely written to. */
  changed(path: string, isEntryChange: boolean): void;
  /** A folder is now watched. What changed in it before this moment was not reported. */
  ready(folder: string): void;
  /** A folder cannot be watched: see `failure`. */
  failed?(): void;
}

function identify(folder: string): string | null {
  const stats = orElse(null, () => statSync(folder));
  return stats?.isDirectory() ? `${stats.ino}:${stats.birthtimeMs}` : null;
}

interface Watched {
  identity: string;
  close?: () => void;
  failure?: string;
}

/** Watches a changing set of folders, one level deep. A folder of thousands of files costs one watch. */
export class FolderWatch {
  private readonly watchers = new Map<string, Watched>();

  constructor(
    private readonly backend: Backend,
    private readonly listener: FolderListener,
  ) {}

  /** Why a folder could not be watched, if one could not. Its owner then has to poll. */
  get failure(): string | null {
    return [...this.watchers.values()].find(({ failure }) => failure)?.failure ?? null;
  }

  /** Watches those of `folders` that exist, and no others. Call it again to pick up folders that appear. */
  set(folders: Iterable<string>): void {
    const wanted = new Map([...new Set(folders)].map((folder) => [folder, identify(folder)]));
    for (const [folder, { identity, close }] of this.watchers) {
      if (wanted.get(folder) === identity) continue;
      this.watchers.delete(folder);
      close?.();
    }
    for (const [folder, identity] of wanted) {
      if (identity && !this.watchers.has(folder)) this.open(folder, identity);
    }
  }

  private open(folder: string, identity: string): void {
    const watched: Watched = { identity };
    this.watchers.set(folder, watched);
    watched.close = this.backend(folder, {
      event: (kind, name) => {
        if (name) this.listener.changed(join(folder, name), kind === 'rename');
        else this.listener.ready(folder);
      },
      ready: () => this.listener.ready(folder),
      error: (error) => {
        watched.failure = `cannot watch folders (${(error as NodeJS.ErrnoException).code ?? error}); polling instead`;
        this.listener.failed?.();
      },
    });
  }
}
