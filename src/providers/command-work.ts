// What a shell command does that outlasts its turn: tests, edits, commits and pull requests. The same for every product.
import { rewritesFiles } from '../formats/rewriters.ts';
import { type Step, stepsOf } from '../formats/shell-steps.ts';
import { programLine, runsTests } from '../formats/test-runners.ts';
import type { CommandWork, PrintedWork } from '../model/facts.ts';

const MAX_COMMAND_CHARS = 200_000;
const MAX_STEPS = 500;
const MAX_SHELL_DEPTH = 3;
/** Of each end of an output. */
const SEARCHED_CHARS = 4000;
const SHELL = /^(?:ba|z|da)?sh(?: -\w+| pipefail)* -\w*c \S+$/;
/** These do not fail, so a failure is that of the step before them. */
const HARMLESS = /^(?:echo|printf|true|cd|popd|tail|head|tee|cat)(?= |$)/;
const COMMIT = /^git(?: -[Cc] \S+| --\S+)* (?:commit|cherry-pick|revert)(?= |$)/;
const COMMITS_NOTHING = / (?:--(?:dry-run|no-commit|abort|quit|skip|help)|-h)(?= |$)|(?:pick|revert) -n /;
const OPENS_PULL_REQUEST = /^(?:gh pr|glab mr) create(?= |$)/;
const COMMIT_LINE = /^(?:Output: )?\[[^\n\]]{1,300} ([\da-f]{7,40})\] /gm;
const PULL_REQUEST = /https?:\/\/[\w.:-]{1,100}\/[\w./-]{1,200}\/(?:pull|merge_requests)\/(\d{1,9})\b/g;

type Program = Pick<Step, 'outputs' | 'joiner'> & { line: string };

/** With `set -e` or `pipefail`, a failure is passed on as by `&&`. */
function programsOf(command: string, depth = 0): Program[] {
  let stopsAtError = false;
  let hasPipefail = false;
  return stepsOf(command).flatMap(({ words, outputs, joiner }) => {
    const line = programLine(words);
    if (/^set(?: \S+)* [-+]\w*e\b|^set [-+]e/.test(line)) stopsAtError = !/ \+\w*e/.test(line);
    if (/^set .*pipefail/.test(line)) hasPipefail = !line.includes('+o');
    const passesOn = (joiner === ';' && stopsAtError) || (joiner === '|' && hasPipefail);
    const own = { line, outputs, joiner: passesOn ? ('&&' as const) : joiner };
    const inner =
      depth < MAX_SHELL_DEPTH && SHELL.test(line) ? programsOf(words.at(-1) ?? '', depth + 1) : [];
    const last = inner.pop();
    return last ? [...inner, { ...last, joiner: last.joiner ?? own.joiner }] : own;
  });
}

/** Undefined for a command that does none of these. */
export function workOf(command: unknown): CommandWork | undefined {
  if (typeof command !== 'string' || command.length > MAX_COMMAND_CHARS) return;
  const programs = programsOf(command).slice(-MAX_STEPS);
  const indexes = (matches: (line: string) => boolean): number[] =>
    programs.flatMap(({ line }, index) => (matches(line) ? index : []));
  /** Whether the whole can succeed only if this step ran and did. */
  const decides = (index: number): boolean =>
    programs[index - 1]?.joiner !== '||' &&
    programs.slice(index).every(({ joiner }) => joiner === '&&' || joiner === null);
  const work: CommandWork = {};

  const tests = indexes(runsTests);
  const last = tests.at(-1);
  if (last !== undefined) {
    const isToBlame = decides(last) && programs.slice(last + 1).every(({ line }) => HARMLESS.test(line));
    work.tests = { ok: tests.every(decides) ? 'passed' : 'unknown', error: isToBlame ? 'failed' : 'unknown' };
  }
  const afterTests = programs.slice((last ?? -1) + 1);
  if (afterTests.some(({ line, outputs }) => rewritesFiles(line, outputs))) work.edits = true;
  const commits = indexes((line) => COMMIT.test(line) && !COMMITS_NOTHING.test(line));
  const fresh = commits.filter((index) => !programs[index]?.line.includes(' --amend'));
  if (fresh.length > 0)
    work.commits = { ifOk: fresh.filter(decides).length, amends: commits.length - fresh.length };
  if (programs.some(({ line }) => OPENS_PULL_REQUEST.test(line))) work.opensPullRequest = true;
  return Object.keys(work).length > 0 ? work : undefined;
}

/** What looks like git's word of a commit, or a pull request's address. It counts only if the call was to make one. */
export function printedWork(output: string): PrintedWork {
  const isLong = output.length > 2 * SEARCHED_CHARS;
  const text = isLong ? `${output.slice(0, SEARCHED_CHARS)}\n${output.slice(-SEARCHED_CHARS)}` : output;
  const commits = Array.from(text.matchAll(COMMIT_LINE), ([, hash = '']) => hash);
  const links = [...text.matchAll(PULL_REQUEST)];
  // `gh` gives the new one a line of its own.
  const [url, number] = links.findLast(([link]) => text.includes(`\n${link}`)) ?? links[0] ?? [];
  return {
    ...(commits.length > 0 && { commits }),
    ...(url && { pullRequest: { number: Number(number), url } }),
  };
}
