// `/undo` hides the last turns, puts their files back, and says so in the session's `revert`. Their rows stay, so that
// `/redo` can bring them back, until the next prompt deletes them.
import { type Json, list, object, parseObject, string, time } from '../../../formats/json.ts';
import type { RewindFact } from '../../../model/facts.ts';
import { bytes, textOf } from '../../../sqlite/sql.ts';
import { orElse } from '../../../tail/load.ts';
import { offsetAt } from '../message.ts';
import { messageById, messagesOf, promptsOf, type SessionRow } from './rows.ts';
import type { Db } from './tables.ts';

const DIFF_HEADER = /^diff --git a\/(.+) b\/(.+)$/gm;

/** OpenCode 2 lists them, and 1.x has one diff of all. Outside a git repository, neither puts any back. */
const restoredPaths = ({ files, diff }: Json): string[] => [
  ...list(files).flatMap((each) => string(object(each).file) ?? []),
  ...[...(string(diff) ?? '').matchAll(DIFF_HEADER)].flatMap((match) => match.slice(1)),
];

/** A session of 1.x that was copied has a row in both tables. The one that was written to last holds. */
function revertOf(db: Db, session: string): { revert: Json; ms: number } | null {
  const hasColumn = (table: string): boolean =>
    db.all(`SELECT 1 FROM pragma_table_info('${table}') WHERE name = 'revert'`).length > 0;
  const [newest] = ['session_v2', 'session']
    .filter(hasColumn)
    .flatMap((table) =>
      db.all(`SELECT time_updated, ${bytes('revert')} AS revert FROM ${table} WHERE id = ?`, session),
    )
    .map((row) => ({ text: textOf(row.revert), ms: time(row.time_updated) ?? 0 }))
    .sort((a, b) => b.ms - a.ms);
  const text = newest?.text;
  return text ? orElse(null, () => ({ revert: parseObject(text), ms: newest.ms })) : null;
}

/** The undo that is in force, placed at the end of the last of the session's `count` messages. */
export function undoOf(db: Db, { id }: SessionRow, count: number): RewindFact[] {
  const { revert, ms = 0 } = revertOf(db, id) ?? {};
  const first = revert && messageById(db, String(revert.messageID));
  const [last] = first ? messagesOf(db, id, count - 1, 1) : [];
  if (!revert || !first || !last || last.ms > ms) return [];
  const turns = promptsOf(db, id, first.ms).length;
  const restored = { sinceMs: first.ms, paths: restoredPaths(revert) };
  return [{ kind: 'rewind', offset: offsetAt(count) - 1, ms, turns, restored }];
}
