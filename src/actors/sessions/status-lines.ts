import { MAX_STATUS_LINE_BYTES, parseStatusLine } from '../../formats/status-line.ts';
import type { SavedStatusLine } from '../../model/readings.ts';
import { FileCache } from '../../tail/file-cache.ts';
import type { FolderLister } from '../../tail/folder-lister.ts';
import { type Config, rootsOfEachClient, statusLinesDir } from '../config.ts';
import { accountOf } from '../providers.ts';

/** Reads what `mishkan-emit statusline` has saved. A quota is the account's, so a file counts even if its session is not held. */
export class StatusLines {
  readonly folders: string[];
  private readonly rootByFolder: Map<string, string>;
  private readonly files = new FileCache();

  constructor(
    private readonly config: Config,
    private readonly lister: FolderLister,
  ) {
    this.rootByFolder = new Map(
      rootsOfEachClient(config.roots).map((roots) => [statusLinesDir(roots), roots.claude_dir]),
    );
    this.folders = [...this.rootByFolder.keys()];
  }

  get problems(): string[] {
    return this.files.problems;
  }

  /** Oldest first. A session that has moved to another account has one in each. */
  read(): SavedStatusLine[] {
    return this.files
      .pass(() => [...this.rootByFolder].flatMap(([folder, root]) => this.linesIn(folder, root)))
      .sort((a, b) => a.savedMs - b.savedMs);
  }

  private linesIn(folder: string, root: string): SavedStatusLine[] {
    return this.lister.list(folder).flatMap(({ name }) => {
      const line =
        name.endsWith('.json') &&
        this.files.read(`${folder}/${name}`, parseStatusLine, MAX_STATUS_LINE_BYTES);
      if (!line) return [];
      const account = accountOf(this.config, line.provider, root) ?? line.provider;
      return { ...line, session: name.slice(0, -'.json'.length), account };
    });
  }
}
