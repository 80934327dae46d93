import { type Dirent, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { roleOf, sessionOfEntry } from '../../formats/claude/layout.ts';
import { plainText } from '../../formats/text.ts';
import type { FileRole, SessionFile } from '../../state/files.ts';
import { causeOf, isMissing } from '../../tail/file.ts';
import { stampOfStats } from '../../tail/stamp.ts';

/** Deeper than Claude Code goes, and an end to symlink loops. */
const MAX_DEPTH = 4;
const SESSION_FOLDERS = new Set(['subagents', 'workflows']);

/** What one session has in one project's folder. */
export interface Holdings {
  files: SessionFile[];
  /** The folders in which more of its files may appear. */
  folders: string[];
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    // A symlink loop, or no permission. The file's reader will name the cause.
    try {
      return lstatSync(path);
    } catch {
      return undefined;
    }
  }
}

export function sessionFile(path: string, role: FileRole | null): SessionFile[] {
  const stats = role && statsOf(path);
  if (!role || !stats) return [];
  const { size, birthtimeMs, mtimeMs } = stats;
  return [{ ...role, path, size, bornMs: birthtimeMs, modifiedMs: mtimeMs, stamp: stampOfStats(stats) }];
}

/** Finds the files of sessions. A folder that cannot be read is noted, and costs only itself. */
export class Walker {
  readonly problems = new Map<string, string>();

  list(folder: string): Dirent[] {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      this.problems.delete(folder);
      return entries;
    } catch (error) {
      if (isMissing(error)) this.problems.delete(folder);
      else this.problems.set(folder, plainText(`${folder}: ${causeOf(error)}`));
      return [];
    }
  }

  /** The names of the sessions in a project's folder, each with whether it has a folder of its own. */
  sessionsIn(project: string): Map<string, boolean> {
    const names = new Map<string, boolean>();
    for (const entry of this.list(project)) {
      const name = sessionOfEntry(entry.name);
      if (name !== entry.name) names.set(name, names.get(name) ?? false);
      else if (!entry.isFile()) names.set(name, true);
    }
    return names;
  }

  holdings(project: string, name: string, hasFolder = true): Holdings {
    const files = sessionFile(`${project}/${name}.jsonl`, roleOf(`${name}.jsonl`));
    const folders = [project];
    const descend = (relative: string, depth: number): void => {
      folders.push(`${project}/${relative}`);
      for (const entry of this.list(`${project}/${relative}`)) {
        const below = `${relative}/${entry.name}`;
        const role = roleOf(below);
        const leadsOn =
          !entry.isFile() && (depth === 0 ? SESSION_FOLDERS.has(entry.name) : depth < MAX_DEPTH);
        if (role) files.push(...sessionFile(`${project}/${below}`, role));
        else if (leadsOn) descend(below, depth + 1);
      }
    };
    if (hasFolder) descend(name, 0);
    return { files, folders };
  }
}
