import { entryOf } from '../../model/collections.ts';
import { compareText } from '../../model/files.ts';
import type { Undone } from '../../model/readings.ts';
import type { Session } from '../../model/schema/session.ts';
import { Memo } from './memo.ts';
import { isUndone, undoneOf } from './rewinds.ts';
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
  /** What a rewind has taken back, which is left out. */
  undone: Undone[];
  totals: Session['changes'];
}

const plus = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);

function sum(facts: SessionFacts): Changes {
  const byPath = new Map<string, ChangedFile>();
  const totals: Session['changes'] = { files: 0, lines_added: 0, lines_removed: 0 };
  const undone = undoneOf(facts);
  for (const { history, file } of facts.conversations) {
    for (const [path, edits] of history.editsByPath) {
      const own = undone.filter((each) => each.path === path);
      for (const { added, removed, ms } of edits.values()) {
        if (isUndone(own, ms)) continue;
        const blank = { path, added: 0, removed: 0, firstMs: ms, lastMs: ms, agentId: file.agent };
        const all = entryOf(byPath, path, () => blank);
        all.added = plus(all.added, added);
        all.removed = plus(all.removed, removed);
        totals.lines_added = plus(totals.lines_added, added);
        totals.lines_removed = plus(totals.lines_removed, removed);
        if (ms < all.firstMs) [all.firstMs, all.agentId] = [ms, file.agent];
        all.lastMs = Math.max(all.lastMs, ms);
      }
    }
  }
  return { byPath, undone, totals: { ...totals, files: byPath.size } };
}

const summed = new Memo<SessionFacts, Changes>();

/** The files that a session and its subagents have changed with their edit tools. */
export function changesOf(facts: SessionFacts): Changes {
  const edits = facts.conversations.reduce(
    (count, { history, checkpoints, prompts }) =>
      count + history.editRevision + checkpoints.length + prompts.length + history.working.size,
    0,
  );
  const rewind = facts.mains.at(-1)?.turn.rewind;
  return summed.of(facts, [edits, facts.conversations, facts.restored, rewind], () => sum(facts));
}

export const newestFirst = ({ byPath }: Changes): ChangedFile[] =>
  [...byPath.values()].sort((a, b) => b.lastMs - a.lastMs || compareText(a.path, b.path));
