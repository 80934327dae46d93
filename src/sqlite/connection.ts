import { existsSync, statSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type Database from 'libsql';
import { BadRecord } from '../formats/json.ts';
import type { Sql } from './sql.ts';
import { realPathOf, stampOfDatabase, stampOfFile } from './stamp.ts';

const MAX_ATTEMPTS = 8;
/** A client holds the whole database only for a moment, as it opens or closes it. */
const BUSY_MS = 500;
const BRIEF_WRITER_MS = 200;

const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;

function hasWal(path: string): boolean {
  const walBytes = sizeOf(`${path}-wal`);
  const hasIndex = sizeOf(`${path}-shm`) !== undefined;
  if (walBytes && !hasIndex)
    throw new BadRecord('its -wal file cannot be read until its client makes a -shm file');
  return walBytes !== undefined && hasIndex;
}

/** A writer that has only just opened the database may be about to close it, and then we need no lock at all. */
async function outwaitBriefWriter(path: string): Promise<void> {
  const openedMs = (): number => statSync(`${path}-shm`, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
  const untilMs = performance.now() + BRIEF_WRITER_MS;
  while (Math.abs(Date.now() - openedMs()) < BRIEF_WRITER_MS && performance.now() < untilMs) await pause(1);
}

const uriOf = (path: string): string => `${pathToFileURL(path).href.replaceAll("'", '%27')}?mode=ro`;

/**
 * Reads databases without changing a byte or making a file. libsql keeps a file open after `close()` once a statement
 * was prepared, so the connection is to an empty database in memory, and a file is attached for one query.
 */
export class Connection implements Sql {
  private readonly statements = new Map<string, Database.Statement<unknown[]>>();
  private readonly memory: Database.Database;

  constructor(private readonly Sqlite: typeof Database) {
    this.memory = new Sqlite(':memory:');
    this.memory.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA temp_store = MEMORY`);
  }

  all<R>(sql: string, ...parameters: (string | number)[]): R[] {
    const statement = this.statements.get(sql) ?? this.memory.prepare(sql);
    this.statements.set(sql, statement);
    return statement.all(parameters) as R[];
  }

  /** Runs `query` on one state of the database. */
  async read<T>(link: string, query: () => T): Promise<T> {
    const path = realPathOf(link);
    if (!statSync(path).isFile()) throw new BadRecord('not a regular file');
    for (let attempt = 1; ; attempt++) {
      const isLast = attempt === MAX_ATTEMPTS;
      if (!isLast) await outwaitBriefWriter(path);
      const before = stampOfDatabase(path);
      try {
        return this.readOnce(path, query, isLast);
      } catch (error) {
        if (isLast || stampOfDatabase(path) === before) throw error;
      }
    }
  }

  /**
   * SQLite would make a new WAL if that had just gone, so we look for it and open it under a lock that keeps it there.
   * Without a WAL the file is read unlocked, except in the last attempt, or a busy client could starve us.
   */
  private readOnce<T>(path: string, query: () => T, isLast: boolean): T {
    // SQLite would delete the WAL of an empty file, even for a reader.
    const needsLock = sizeOf(path) !== 0 && (isLast || existsSync(`${path}-wal`));
    const lock = needsLock ? this.lock(path) : null;
    try {
      const before = stampOfFile(path);
      // Opened in any other way, SQLite makes the two side files or writes to one.
      if (lock && hasWal(path)) return this.attached(`${uriOf(path)}&readonly_shm=1`, query);
      if (!isLast) lock?.close();
      const result = this.attached(`${uriOf(path)}&immutable=1`, query);
      if (stampOfFile(path) === before) return result;
      throw new BadRecord('it kept changing while it was read');
    } finally {
      if (lock?.open) lock.close();
    }
  }

  /**
   * Node cannot lock a file. In exclusive mode SQLite takes the shared lock and keeps it, and then fails to get a write
   * lock on its read-only descriptor, which is before it would open the WAL.
   */
  private lock(path: string): Database.Database {
    const holder = new this.Sqlite(uriOf(path));
    try {
      holder.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version`);
    } catch (error) {
      if ((error as { code?: string }).code === 'SQLITE_IOERR_LOCK') return holder;
      holder.close();
      throw error;
    }
    return holder;
  }

  private attached<T>(uri: string, query: () => T): T {
    this.memory.exec(`ATTACH '${uri}' AS db; BEGIN`);
    try {
      return query();
    } finally {
      this.detach();
    }
  }

  private detach(): void {
    try {
      this.memory.exec(`${this.memory.inTransaction ? 'ROLLBACK; ' : ''}DETACH db`);
    } catch {
      // Nothing else would give the client its lock back.
      process.exit(1);
    }
  }
}
