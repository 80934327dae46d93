// Whether a simple command changes a project's files, as far as its words tell.

const GIT = String.raw`git(?: -[Cc] \S+| --\S+)*`;
const REWRITERS = [
  String.raw`(?:g?sed|perl|ruby)(?: \S+)* (?:-[a-zE0]*i\S*|--in-place\S*)`,
  String.raw`(?:prettier|biome|eslint|oxlint|stylelint|ruff|rubocop|golangci-lint|cargo clippy)(?: \S+)* (?:--write|--fix|--autocorrect\S*|-[waA])`,
  String.raw`(?:gofmt|goimports|shfmt)(?: \S+)* -w|clang-format(?: \S+)* -i`,
  String.raw`black|isort|rustfmt|ruff format|(?:cargo|go|deno|zig|terraform) (?:fmt|fix)|(?:dotnet|dart|mix) format`,
  String.raw`(?:npm|pnpm|yarn|bun|make|just)(?: run)? (?:format|fmt|(?:lint[:-])?fix)`,
  String.raw`patch|apply_patch|jscodeshift|sd`,
  String.raw`${GIT} (?:apply|am|merge|rebase|pull|cherry-pick|revert|restore|checkout|switch|mv|rm|reset(?: \S+)* --hard)`,
  String.raw`${GIT} stash(?! list| show| drop| clear)`,
];
/** Also where `find` or `xargs` runs it. */
const REWRITER = new RegExp(`(?:^|^xargs(?: -\\S+)* | -exec )(?:${REWRITERS.join('|')})(?= |$)`);
const CHANGES_NOTHING =
  / (?:--(?:check|dry-run|diff|stat|cached|staged|help|version|verify-no-changes)\S*|(?:checkout -[bB]|switch -[cC]) \S+$)(?= |$)/;
const MOVER = /^(?:mv|rm|cp|tee)(?= )/;
/** Where agents put output and scratch work. */
const OUTSIDE = /^(?:[$~]|\/(?:dev|tmp|private|var)\/)|\.(?:log|txt|out|tmp|bak|orig|diff|patch|pid|pyc)$/;

const isProjectFile = (path: string): boolean => /[^/.]\.[a-z]\w*$/i.test(path) && !OUTSIDE.test(path);

/** `line` is as `programLine` gives it, and `outputs` are the files to which it is redirected. */
export function rewritesFiles(line: string, outputs: string[]): boolean {
  if (outputs.some(isProjectFile)) return true;
  if (!MOVER.test(line)) return REWRITER.test(line) && !CHANGES_NOTHING.test(line);
  const paths = line.split(' ').slice(1);
  return (line.startsWith('cp ') ? paths.slice(-1) : paths).some(isProjectFile);
}
