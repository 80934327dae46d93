import { shortenerOf } from '../../model/short-ids.ts';
import { entryOf } from '../../model/collections.ts';
import { isoTime } from '../../model/events.ts';
import { compareText } from '../../model/files.ts';
import type { Warning } from '../../model/schema/session.ts';
import type { ChangedFile } from './changes.ts';

export interface Editor {
  /** What the other sessions' warnings call it. Without one, it goes by its id. */
  name: string | null;
  files: ReadonlyMap<string, ChangedFile>;
}

/** Which files have been edited by more than one live session. */
export class Conflicts {
  private readonly editors = new Map<string, Editor>();
  private readonly idsByPath = new Map<string, Set<string>>();
  private readonly sharedPaths = new Set<string>();

  /** Takes a session's files, or null once it has ended. Returns the sessions whose warning may have changed. */
  update(id: string, after: Editor | null): string[] {
    const before = this.editors.get(id);
    if (before?.files === after?.files && before?.name === after?.name) return [];
    if (after) this.editors.set(id, after);
    else this.editors.delete(id);
    const affected = new Set<string>();
    for (const path of new Set([...(before?.files.keys() ?? []), ...(after?.files.keys() ?? [])])) {
      if (
        before?.name === after?.name &&
        before?.files.get(path)?.firstMs === after?.files.get(path)?.firstMs
      )
        continue;
      const ids = entryOf(this.idsByPath, path, () => new Set<string>());
      ids[after?.files.has(path) ? 'add' : 'delete'](id);
      this.sharedPaths[ids.size > 1 ? 'add' : 'delete'](path);
      if (ids.size === 0) this.idsByPath.delete(path);
      for (const other of ids) affected.add(other);
    }
    return [...affected];
  }

  /** One warning for a session, about the file that it has shared longest. */
  warningOf(id: string): Warning | null {
    const own = this.editors.get(id)?.files;
    const shared = [...this.sharedPaths].flatMap((path) => {
      const file = own?.get(path);
      if (!file) return [];
      const others = [...(this.idsByPath.get(path) ?? [])].flatMap((other) => {
        const editor = other !== id && this.editors.get(other);
        return editor
          ? {
              name: editor.name ?? shortenerOf(this.idsByPath.get(path) ?? [])(other),
              ms: Math.max(file.firstMs, editor.files.get(path)?.firstMs ?? 0),
            }
          : [];
      });
      return others
        .sort((a, b) => a.ms - b.ms || compareText(a.name, b.name))
        .slice(0, 1)
        .map((other) => ({ ...other, file }));
    });
    const [first] = shared.sort((a, b) => a.ms - b.ms || compareText(a.file.path, b.file.path));
    if (!first) return null;
    const more = shared.length > 1 ? ` and ${shared.length - 1} more` : '';
    const detail = `${first.file.path.split('/').at(-1)}${more} also edited by ${first.name}`;
    return { kind: 'conflict', since: isoTime(first.ms), detail, agent_id: first.file.agentId };
  }
}
