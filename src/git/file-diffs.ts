import { lstatSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type ChangedFile, hunksByFile, parseChangedFiles } from '../formats/git-diff.ts';
import type { GitStatus } from '../formats/git.ts';
import { proposedText } from '../formats/long-text.ts';
import { isSecretFile } from '../formats/secret-files.ts';
import { pathText } from '../formats/text.ts';
import type { FileDiff, FileDiffs } from '../model/schema/diff.ts';
import { withFile } from '../tail/file.ts';
import { orElse } from '../tail/load.ts';
import { GitFailed, type WorktreeGit } from './command.ts';
import { OUTSIDE_SUBMODULES } from './status.ts';

const MAX_FILES = 500;
const MAX_FILE_BYTES = 2 ** 20;
const MAX_FILE_LINES = 2000;
const MAX_FILE_CHARS = 100_000;
const MAX_TOTAL_LINES = 10_000;
const MAX_TOTAL_CHARS = 500_000;

const CHANGES: Record<string, FileDiff['change']> = { A: 'added', D: 'deleted', R: 'renamed' };
const DIFF_OPTIONS = ['--no-ext-diff', '--no-textconv', '--find-renames', OUTSIDE_SUBMODULES];
/** Git takes a larger file for binary, and does not compare its lines. */
const BIG_FILES = ['-c', `core.bigFileThreshold=${MAX_FILE_BYTES}`];

type Omitted = FileDiff['omitted'];

const described = ({ path, from, letter, added, removed }: ChangedFile, omitted: Omitted): FileDiff => ({
  path: pathText(path) ?? '?',
  change: CHANGES[letter] ?? 'modified',
  renamed_from: from === path ? null : pathText(from),
  lines_added: added,
  lines_removed: removed,
  diff: null,
  omitted,
});

const uncounted = (path: string, letter: string): ChangedFile => ({
  path,
  from: path,
  letter,
  added: null,
  removed: null,
});

/** Reads the diffs of one answer. They share its limits, so what is read first is shown first. */
export class FileDiffReader {
  private filesLeft = MAX_FILES;
  private linesLeft = MAX_TOTAL_LINES;
  private charsLeft = MAX_TOTAL_CHARS;

  constructor(
    private readonly root: string,
    private readonly git: WorktreeGit,
  ) {}

  async uncommitted({ head, changed, untracked }: GitStatus): Promise<FileDiffs> {
    const base = head ?? (await this.git('hash-object', '-t', 'tree', '/dev/null')).trim();
    // Unlike status, diff-index also lists a file that was only touched.
    const unlisted = new Set(changed);
    const compared = await this.changedFiles(['diff-index', base]);
    const listed = compared.filter(({ path, letter }) => unlisted.delete(path) || letter !== 'M');
    const tracked = await this.withHunks(['diff-index', base], listed);
    // What is left is a submodule with changes inside, or a change that is staged and then undone in the file.
    const others = this.take([...unlisted]).map((path) =>
      described(uncounted(path, 'M'), this.statsOf(path)?.isDirectory() ? 'repository' : null),
    );
    const files = [...tracked, ...others, ...this.take(untracked).map((path) => this.newFile(path))];
    return { files, files_omitted: listed.length + unlisted.size + untracked.length - files.length };
  }

  async ofCommit(hash: string): Promise<FileDiffs> {
    const command = ['diff-tree', '-r', '--root', '--no-commit-id', hash];
    const listed = await this.changedFiles(command);
    const files = await this.withHunks(command, listed);
    return { files, files_omitted: listed.length - files.length };
  }

  private async changedFiles(command: string[]): Promise<ChangedFile[]> {
    const options = [...DIFF_OPTIONS, '--raw', '--numstat', '-z', '--'];
    return parseChangedFiles(await this.git(...BIG_FILES, ...command, ...options));
  }

  private async withHunks(command: string[], listed: ChangedFile[]): Promise<FileDiff[]> {
    const files = this.take(listed).map((file) => ({ file, omitted: this.admit(file) }));
    const paths = files.flatMap(({ file, omitted }) => (omitted ? [] : [file.from, file.path]));
    const args = [...BIG_FILES, ...command, ...DIFF_OPTIONS, '--patch', '--', ...new Set(paths)];
    // Many files of a few long lines can be more than a program may print. Their counts are still worth having.
    const patch = await (paths.length > 0 ? this.git(...args) : Promise.resolve('')).catch((error) => {
      if (error instanceof GitFailed) return null;
      throw error;
    });
    const hunksOf = hunksByFile(patch ?? '');
    return files.map(({ file, omitted }) =>
      omitted || patch === null ? described(file, omitted ?? 'unreadable') : this.shown(file, hunksOf(file)),
    );
  }

  /** An untracked file is read here, and never through a link. */
  private newFile(path: string): FileDiff {
    const file = uncounted(path, 'A');
    const stats = this.statsOf(path);
    if (stats?.isDirectory()) return described(file, 'repository');
    if (stats?.isSymbolicLink()) return described(file, 'link');
    if (isSecretFile(path)) return described(file, 'secret');
    if (stats && stats.size > MAX_FILE_BYTES) return described(file, 'huge');
    const whole = join(this.root, path);
    const bytes = orElse(null, () =>
      stats && realpathSync.native(dirname(whole)) === dirname(whole)
        ? withFile(whole, (open) => open.read(0, stats.size), { followLink: false })
        : null,
    );
    if (!bytes || bytes.includes(0)) return described(file, bytes ? 'binary' : 'unreadable');
    const lines = new TextDecoder().decode(bytes).split('\n');
    if (lines.at(-1) === '') lines.pop();
    const counted = { ...file, added: lines.length, removed: 0 };
    const omitted = this.admit(counted);
    if (omitted || lines.length === 0) return described(counted, omitted);
    return this.shown(counted, [`@@ -0,0 +1,${lines.length} @@`, ...lines].join('\n+'));
  }

  private statsOf(path: string) {
    return orElse(null, () => lstatSync(join(this.root, path)));
  }

  private take<T>(files: T[]): T[] {
    const taken = files.slice(0, this.filesLeft);
    this.filesLeft -= taken.length;
    return taken;
  }

  /** Takes room for a file's lines, or says why they are not to be read. */
  private admit({ path, from, added, removed }: ChangedFile): Omitted {
    if (isSecretFile(path) || isSecretFile(from)) return 'secret';
    if (added === null || removed === null)
      return (this.statsOf(path)?.size ?? 0) > MAX_FILE_BYTES ? 'huge' : 'binary';
    if (added + removed > MAX_FILE_LINES) return 'huge';
    if (added + removed > this.linesLeft) return 'limit';
    this.linesLeft -= added + removed;
    return null;
  }

  private shown(file: ChangedFile, hunks: string | null): FileDiff {
    if (hunks === null) return described(file, null);
    if (hunks.length > MAX_FILE_CHARS) return described(file, 'huge');
    if (hunks.length > this.charsLeft) return described(file, 'limit');
    this.charsLeft -= hunks.length;
    return { ...described(file, null), diff: proposedText(hunks, MAX_FILE_CHARS) };
  }
}
