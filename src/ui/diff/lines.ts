import type { FileDiff, FileDiffs, SessionDiff } from '../../model/schema/diff.ts';
import { formatCount, plural } from '../format.ts';
import { dotted, fit, type Line, line, look, paragraph, span } from '../paint/line.ts';
import type { Style } from '../paint/theme.ts';
import { headOf, label, widthOf } from '../text.ts';
import { blocks } from '../widgets/text-panel.ts';

const LETTERS = {
  added: look.done('A'),
  modified: look.warn('M'),
  deleted: look.error('D'),
  renamed: look.info('R'),
};
export const CHANGE_LEGEND = Object.entries(LETTERS).map(([change, letter]): [Line, string] => [
  [letter],
  `The file was ${change}`,
]);
const ROW_STYLES: Record<string, Style> = { '+': { fg: 'done' }, '-': { fg: 'error' }, '@': { fg: 'info' } };
const OMISSIONS: Record<NonNullable<FileDiff['omitted']>, string> = {
  binary: 'binary',
  huge: 'too large to show',
  secret: 'may hold secrets: not shown',
  link: 'a link: not followed',
  repository: 'a repository of its own',
  unreadable: 'cannot be read',
  limit: 'not shown: the diff is too long',
};
const COUNT_CELLS = 6;

const nameOf = ({ path, renamed_from }: FileDiff): string =>
  renamed_from ? `${renamed_from} → ${path}` : path;

function fileRow(file: FileDiff): Line {
  const { lines_added: added, lines_removed: removed, omitted } = file;
  return line(
    LETTERS[file.change],
    fit(!!added && look.done(`+${added}`), COUNT_CELLS + 1, 'right'),
    fit(!!removed && look.error(`-${removed}`), COUNT_CELLS + 1, 'right'),
    '  ',
    dotted(nameOf(file), omitted && look.dim(OMISSIONS[omitted])),
  );
}

/** A row of code breaks at the edge and not between words, so that no space is lost. */
function codeRows(row: string, width: number): Line[] {
  const style = ROW_STYLES[row.charAt(0)] ?? { fg: 'dim' };
  const rows: Line[] = [];
  let rest = label(row);
  do {
    const indent = rows.length > 0 ? ' ' : '';
    const head = headOf(rest, Math.max(2, width - widthOf(indent)));
    rows.push([span(indent + head, style)]);
    rest = rest.slice(head.length);
  } while (rest);
  return rows;
}

const fileRows = ({ files, files_omitted }: FileDiffs): Line[] => [
  ...files.map(fileRow),
  ...(files_omitted > 0 ? [line(look.dim(`… ${formatCount(files_omitted)} more`))] : []),
];

const hunks = ({ files }: FileDiffs, commit: string | null, width: number): Line[][] =>
  files.map((file) =>
    file.diff === null
      ? []
      : [
          dotted(look.strong(`── ${nameOf(file)}`), commit && look.warn(commit)),
          ...file.diff.split('\n').flatMap((row) => codeRows(row, width)),
        ],
  );

/** The files with their counts, and then the diff: for `d` and for `mishkan-watch diff`. */
export function diffLines(diff: SessionDiff, width: number): Line[] {
  const { uncommitted, commits, commits_omitted } = diff;
  const count = uncommitted.files.length + uncommitted.files_omitted;
  const short = (hash: string): string => hash.slice(0, 7);
  const heading = count > 0 ? `Uncommitted: ${plural(count, 'file')}` : 'Nothing is uncommitted';
  const note = "The session has ended. These are the worktree's files now, whoever changed them.";
  return blocks(
    [
      dotted(look.strong(heading), diff.branch && look.info(diff.branch), look.dim(diff.worktree)),
      ...(diff.ended && count > 0 ? paragraph(note, width, { fg: 'warn' }) : []),
      ...fileRows(uncommitted),
    ],
    ...commits.map((commit) => [
      line(look.strong('Commit '), look.warn(short(commit.hash)), ' ', look.strong(commit.subject ?? '')),
      ...fileRows(commit),
    ]),
    commits_omitted > 0 ? [line(look.dim(`… ${plural(commits_omitted, 'earlier commit')}`))] : [],
    ...hunks(uncommitted, null, width),
    ...commits.flatMap((commit) => hunks(commit, short(commit.hash), width)),
  );
}
