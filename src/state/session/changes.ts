import { entryOf } from '../../model/collections.ts';
import { compareText } from '../../model/files.ts';
import type { Session } from '../../model/schema/session.ts';
import { Memo } from './memo.ts';
import type { SessionFacts } from './session-facts.ts';

export interface ChangedFile {
  path: string;
  added: number | null;
  removed: number | null;
  firstMs: number;
  lastMs: number;
  /** The subagent that edited it first; null for the main conversation. */
  agentId: string | null;
}

export interface Changes {
  byPath: Map<string, ChangedFile>;
  totals: Session['changes'];
}

const plus = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

function sum({ conversations }: SessionFacts): Changes {
  const byPath = new Map<string, ChangedFile>();
  const totals: Session['changes'] = { files: 0, lines_added: 0, lines_removed: 0 };
  for (const { history, file } of conversations) {
    for (const [path, edits] of history.editsByPath) {
      const { firstMs, lastMs } = edits;
      const all = entryOf(byPath, path, () => ({
        path,
        added: 0,
        removed: 0,
        firstMs,
        lastMs,
        agentId: file.agent,
      }));
      const added = edits.unknownAdded ? null : edits.added;
      const removed = edits.unknownRemoved ? null : edits.removed;
      all.added = plus(all.added, added);
      all.removed = plus(all.removed, removed);
      totals.lines_added = plus(totals.lines_added, added);
      totals.lines_removed = plus(totals.lines_removed, removed);
      if (firstMs < all.firstMs) [all.firstMs, all.agentId] = [firstMs, file.agent];
      all.lastMs = Math.max(all.lastMs, lastMs);
    }
  }
  return { byPath, totals: { ...totals, files: byPath.size } };
}

const summed = new Memo<SessionFacts, Changes>();

/** The files that a session and its subagents have changed with their edit tools. */
export function changesOf(facts: SessionFacts): Changes {
  const edits = facts.conversations.reduce((count, { history }) => count + history.editRevision, 0);
  return summed.of(facts, [edits, facts.conversations], () => sum(facts));
}

export const newestFirst = ({ byPath }: Changes): ChangedFile[] =>
  [...byPath.values()].sort((a, b) => b.lastMs - a.lastMs || compareText(a.path, b.path));
