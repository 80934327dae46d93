// Which program a simple command runs, and whether that runs tests.

/** Words that run the rest of their line, and pass its exit code on. */
const WRAPPER =
  /^(?:\w+=\S*|\{|then|do|else|time|env|exec|command(?! -)|sudo|nice|nohup|stdbuf|g?timeout|xvfb-run|cross-env|dotenv|npx|pnpx|bunx|uvx|c8|nyc|(?:uv|poetry|pipenv|pdm|hatch|rye|pixi|conda|coverage) run|(?:bundle|npm|pnpm|yarn|mise) (?:exec|dlx)|(?:python[\d.]*|py)(?: -[uB])? -m|(?:docker(?:[ -]compose)?|podman) (?:exec|run)(?: (?:-[euvwp]|--(?:env|user|volume|workdir)) [^\s+-]\S*| -\S+)* \S+|nix develop (?:-c|--command))(?= )(?: (?:--(?:with|project|directory|extra|group|python|package)|-[enpu]) [^\s+-]\S*| -\S+| \d[\d.]*[smh]?(?= ))* /;
const SCRIPT = String.raw`(?:[\w-]+:)?(?:tests?|e2e|specs?)(?:[:_-]\S*)?`;
/** Options, of which those that choose a folder or a package have a value. */
const OPTIONS = String.raw`(?: (?:-[CFfwj]|--(?:prefix|filter|workspace|cwd|dir)|workspace) [^\s+-]\S*| [-+]\S+)*`;
const RUNNERS = [
  String.raw`vitest|jest|mocha|ava|tap|jasmine|karma start|playwright test|cypress run|bats|ctest|prove|busted`,
  String.raw`py\.?test|unittest|nose2|nosetests|tox|nox|rspec|cucumber|phpunit|pest|paratest|gotestsum|ginkgo`,
  String.raw`(?:node|tsx)(?: \S+)* --test|npm t`,
  String.raw`(?:npm|pnpm|yarn|bun|deno|composer|turbo|nx|lerna|mise|hatch|pdm|pixi)${OPTIONS}(?: (?:run|run-script|task)${OPTIONS})? (?:${SCRIPT}|vitest|jest|mocha|playwright test)`,
  String.raw`(?:go|cargo|dotnet|swift|mix|dart|flutter|zig|zig build|bazel|bazelisk|stack|cabal|lein|meson|ng|rails|forge|gleam|dune|django-admin)${OPTIONS} (?:test|nextest run|runtest)`,
  String.raw`(?:(?:python[\d.]*|php) )?(?:\S*\/)?(?:manage\.py|artisan) test`,
  String.raw`(?:g?make|just|task|rake|ninja)(?: \S+)* (?:${SCRIPT}|check)`,
  String.raw`(?:mvnw?|gradlew?|sbt|xcodebuild)(?! (?:.* )?(?:-DskipTests|-x test))(?: \S+)* (?:\S*:)?(?:test\w*|\w+Test|verify|check)`,
  String.raw`(?:(?:(?:ba|z)?sh|python[\d.]*) (?:\S*\/)?)?(?:run[_-]?)?tests?\.(?:sh|py)`,
];
const RUNNER = new RegExp(`^(?:${RUNNERS.join('|')})(?= |$)`);
const RUNS_NONE =
  / (?:--(?:help|version|collect-only|co|list|listTests|no-run|dry-run|init)|-h)(?= |$)|^vitest (?:list|init)\b/;
const MAX_WORDS = 40;
const MAX_WORD_CHARS = 200;

const withoutFolder = (line: string): string =>
  line.replace(/^[^\s=]*\/(?=[^\s/]+(?: |$))(?!test(?: |$))/, '');

/** A simple command as one line that starts with its program's name. A space within a word becomes `_`. */
export function programLine(words: string[]): string {
  const shown = words.slice(0, MAX_WORDS).map((word) => word.slice(0, MAX_WORD_CHARS).replace(/\s/g, '_'));
  let line = withoutFolder(shown.join(' '));
  while (WRAPPER.test(line)) line = withoutFolder(line.replace(WRAPPER, ''));
  return line;
}

/** The shell's own `test` runs none, but a script of that name does. */
export const runsTests = (line: string): boolean =>
  (RUNNER.test(line) || /^(?!\/(?:usr\/)?bin\/)\S*\/test(?= |$)/.test(line)) && !RUNS_NONE.test(line);
