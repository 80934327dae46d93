import { basename } from 'node:path';
import { role } from './layout.ts';
import { parseObject } from '../../formats/json.ts';
import { identifier } from '../../formats/text.ts';
import type { FileRole } from '../../model/files.ts';
import { withFile } from '../../tail/file.ts';
import { readLines } from '../../tail/lines.ts';
import { orElse } from '../../tail/load.ts';

const HEAD_BYTES = 4096;

function ownerOf(path: string): string | null {
  let owner: string | null = null;
  orElse(undefined, () =>
    withFile(path, (file) => {
      const end = file.stats.size;
      readLines(file, { from: 0, to: Math.min(end, HEAD_BYTES), end }, (line) => {
        owner ??= line && identifier(parseObject(line.toString()).sessionId);
      });
    }),
  );
  return owner;
}

/** Old clients kept subagents' transcripts beside the sessions', where only their records say whose they are. */
export class FlatSubagents {
  private owners = new Map<string, string>();
  private older = this.owners;

  /** Forgets the files that nobody has asked about since the last call. */
  forgetUnused(): void {
    this.older = this.owners;
    this.owners = new Map();
  }

  /** Null for any other file, and for one that has no whole record yet. */
  roleOf(path: string): FileRole | null {
    const agent = /^agent-(.+)\.jsonl$/.exec(basename(path))?.[1];
    const session = agent && (this.owners.get(path) ?? this.older.get(path) ?? ownerOf(path));
    if (!session) return null;
    this.owners.set(path, session);
    return role('transcript', session, agent);
  }
}
