import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RULES } from '../../src/status/rules.ts';
import {
  alive,
  ask,
  asks,
  call,
  closed,
  decided,
  prompt,
  reply,
  result,
  started,
  stated,
  turn,
} from './support.js';

const rm = (seconds, more) => call(seconds, 'rm', 'rm -r build', more);
const needsProcess = { onceAllowed: 'has a process' };
const edit = (seconds) => call(seconds, 'e', 'a.js', { toolKind: 'edit', onceAllowed: 'ends at once' });
const together = { endsWithOthers: true };
const batchedEdit = (path) =>
  call(2, path, path, { ...together, toolKind: 'edit', onceAllowed: 'ends at once' });
const looked = (...running) => ({ ...alive, commands: { running, lookedMs: 99_000 } });
const recorded = { onceAllowed: 'is recorded' };
const logged = (...asks) => ({
  ...alive,
  logged: {
    asks: asks.map(([seconds, tools = null, about = null]) => ({ ms: seconds * 1000, tools, about })),
  },
});
const command = (seconds, ...callIds) => ({ startedMs: seconds * 1000, callIds });
const fatal = (seconds, more) => ({
  kind: 'event',
  ms: seconds * 1000,
  payload: { context: 'api', severity: 'fatal', message: 'Over the limit' },
  ...more,
});
const recordsAll = { process: { ...alive.process, recordsAll: true } };
const pause = (seconds, nextWithinMs) => ({ ...turn(seconds, 'paused'), nextWithinMs });

// Each row: the records, the evidence, and at second 100 the rule, the status and the attention.
// prettier-ignore
const CASES = [
  ['killed at work', [prompt(1)], { process: { state: 'dead' }, stated: stated('busy') }, 'process gone', 'ended', 'died'],
  ['killed at rest', [prompt(1), turn(2, 'ended')], { process: { state: 'dead' }, stated: stated('idle') }, 'process gone', 'ended', null],
  ['quit in mid-turn', [prompt(1), closed()], {}, 'exit recorded', 'ended', null],
  ['gone with its turn open', [prompt(1), turn(2, 'attempt'), rm(3)], { isComplete: true }, 'no process', 'ended', 'died rm -r build'],
  ['gone after it took its prompt back', [prompt(1), turn(1, 'attempt'), turn(1, 'withdrawn')], { isComplete: true }, 'no process', 'ended', 'failed its request got no reply'],
  ['killed in the turn after that', [prompt(1), turn(1, 'withdrawn'), prompt(2), turn(2, 'attempt')], { isComplete: true }, 'no process', 'ended', 'died'],
  ['the look failed', [prompt(1), turn(2, 'attempt')], { isComplete: false }, 'at work', 'busy', null],
  ['kept by a server after /quit', [prompt(1), turn(2, 'ended')], { process: { ...alive.process, isLeft: true } }, 'terminal left', 'ended', null],
  ['working on after /quit', [prompt(1)], { process: { ...alive.process, isLeft: true } }, 'at work', 'busy', null],
  ['silent where nothing can be checked', [prompt(-600)], {}, 'long silence', 'ended', null],
  ['at its prompt in a container', [prompt(-700), turn(-699, 'ended')], { process: { state: 'uncheckable' }, stated: { ...stated('idle'), sinceMs: -699_000 } }, 'registry', 'idle', 'done'],
  ['left at its prompt by a container, a day ago', [prompt(-90_000)], { process: { state: 'uncheckable' }, stated: { ...stated('waiting'), sinceMs: -9e7 } }, 'long silence', 'ended', null],
  ['an agent whose pane changes', [], { ...alive, patterns: [], pane: { shows: 'silent', changesUntilMs: 101_000 } }, 'pane alone', 'busy', null],
  ['an agent whose pane has stopped changing', [], { ...alive, patterns: [], pane: { shows: 'silent', changesUntilMs: 99_000 } }, 'pane alone', 'idle', null],
  ['a client that opens no session', [], { process: { ...alive.process, isStarting: true } }, 'start held up', 'waiting', 'dialog'],
  ['a client that has only just begun', [], { process: { ...alive.process, startedMs: 95_000, isStarting: true } }, 'at rest', 'idle', null],
  ['a failed run from a script', [prompt(1), fatal(2, { isUnattended: true }), closed()], {}, 'exit recorded', 'ended', 'failed Over the limit'],
  ['quit after an error', [prompt(1), fatal(2), closed()], {}, 'exit recorded', 'ended', null],
  ['a limit that it waits out', [prompt(1), fatal(2, { resetsMs: 200_000 }), turn(2, 'deferred')], alive, 'at rest', 'idle', null],
  ['a limit that it has given up on', [prompt(1), fatal(2), turn(2, 'deferred'), turn(3, 'given up')], alive, 'at rest', 'idle', 'failed Over the limit'],
  ['a limit that ended long ago', [prompt(-900), fatal(-899, { resetsMs: -800_000 }), turn(-899, 'deferred')], alive, 'at rest', 'idle', 'failed Over the limit'],
  ['a recorded prompt, while its client says busy', [prompt(1), rm(2), asks(99, 'rm', 'rm x')], { ...recordsAll, stated: stated('busy') }, 'prompt recorded', 'waiting', 'permission rm x'],
  ['a recorded prompt that a client without a terminal is about to answer', [prompt(1), rm(2), asks(99, 'rm', 'rm x')], recordsAll, 'at work', 'busy', null],
  ['a recorded prompt that was answered', [prompt(1), rm(2), asks(3, 'rm', 'rm x'), asks(4, 'rm', 'rm x', false)], recordsAll, 'at work', 'busy', null],
  ['a reply whose client was killed, resumed by one that has written nothing', [prompt(-9), reply(-8)], recordsAll, 'at rest', 'idle', null],
  ['a late record outside a turn, where every turn is recorded', [turn(99, 'reply')], recordsAll, 'at rest', 'idle', null],
  ['Ctrl+Z', [prompt(1)], { process: { ...alive.process, isStopped: true } }, 'suspended', 'idle', null],
  ['a plan that was declined', [prompt(1), turn(2, 'planned'), turn(3, 'ended')], { ...alive, pane: { shows: 'idle' } }, 'pane at rest', 'idle', 'done'],
  ['the pane chooses among the calls', [prompt(1), call(2, 'a', 'rm -r build/a'), rm(2)], { ...alive, pane: { shows: 'prompt', call: 'rm -r bu ild' } }, 'pane', 'waiting', 'permission rm -r build'],
  ['the pane names a call that is not on disk', [prompt(1), turn(2, 'attempt')], { ...alive, stated: stated('waiting', 'permission'), pane: { shows: 'prompt', call: 'rm x' } }, 'registry', 'waiting', 'permission rm x…'],
  ['a pane that matches no rule proves nothing', [prompt(1), rm(2, needsProcess)], { ...looked(), pane: { shows: 'silent' } }, 'call not started', 'waiting', 'permission rm -r build'],
  ['a plan', [prompt(1), turn(2, 'planned'), turn(3, 'ended')], alive, 'plan proposed', 'waiting', 'plan'],
  ['a plan from before a resume', [prompt(-3), turn(-2, 'planned'), turn(-1, 'ended')], alive, 'at rest', 'idle', 'done'],
  ['a lead whose team rests', [prompt(1), turn(2, 'ended')], { ...alive, stated: stated('busy'), team: { isResting: true, calls: [] } }, 'team at rest', 'idle', 'done'],
  ['a stated wait names the one open call', [prompt(1), rm(2)], { ...alive, stated: stated('waiting', 'permission') }, 'registry', 'waiting', 'permission rm -r build'],
  ['a dialog is about no call', [prompt(1), rm(2)], { ...alive, stated: stated('waiting', 'dialog') }, 'registry', 'waiting', 'dialog'],
  ['a hook', [prompt(1), rm(2), ask(3, 'rm -r build')], alive, 'hook', 'waiting', 'permission rm -r build'],
  ['a hook whose command runs', [prompt(1), rm(2), ask(3, 'rm -r build')], looked(command(9, 'rm')), 'at work', 'busy', null],
  ['a hook whose call has ended', [prompt(1), rm(2), ask(3, 'rm -r build'), result(4, 'rm')], alive, 'at work', 'busy', null],
  ['a hook whose prompt has left the pane', [prompt(1), rm(2), ask(3, 'rm -r build')], { ...alive, pane: { shows: 'answered' } }, 'at work', 'busy', null],
  ['hooks for two calls that end together', [prompt(1), rm(2, together), call(2, 'b', 'ls', together), ask(3, 'rm -r build'), ask(3.1, 'ls')], alive, 'hook', 'waiting', 'permission'],
  ['and the pane that chooses', [prompt(1), rm(2, together), call(2, 'b', 'ls', together), ask(3, 'rm -r build'), ask(3.1, 'ls')], { ...alive, pane: { shows: 'prompt', call: 'ls' } }, 'hook', 'waiting', 'permission ls'],
  ['a hook for an edit that ends with a running command', [prompt(1), batchedEdit('a.js'), rm(2, together), ask(3, 'a.js')], looked(command(9, 'rm')), 'at work', 'busy', null],
  ['an edit whose result waits for a running command', [prompt(1), batchedEdit('a.js'), rm(2, { ...together, ...needsProcess })], looked(command(9, 'rm')), 'at work', 'busy', null],
  ['an edit that ends together with a read', [prompt(1), call(2, 'r', 'b.js', { ...together, toolKind: 'read' }), started(2, 'r'), batchedEdit('a.js')], looked(), 'call not started', 'waiting', 'permission a.js'],
  ['two edits that end together', [prompt(1), batchedEdit('a.js'), batchedEdit('b.js')], looked(), 'call not started', 'waiting', 'permission'],
  ['a background command from just before the last reply', [prompt(1), rm(2), result(3.2, 'rm'), reply(3.5), pause(3.5, 400)], looked(command(3)), 'at rest', 'idle', 'done'],
  ['a plan in the pane is about the call that proposes it', [prompt(1), call(2, 'p', 'p.md', { toolKind: 'plan' })], { ...alive, pane: { shows: 'prompt', kind: 'plan' } }, 'pane', 'waiting', 'plan p.md'],
  ['a question', [prompt(1), call(2, 'q', 'Which?', { toolKind: 'ask' })], alive, 'question open', 'waiting', 'question Which?'],
  ['a prompt in the pane', [prompt(1), rm(2)], { ...alive, pane: { shows: 'prompt' } }, 'pane', 'waiting', 'permission rm -r build'],
  ['a prompt logged before its call began', [prompt(1), call(2, 'f', 'http://a', { tool: 'fetch', toolKind: 'web' }), started(2, 'f')], logged([1.9, ['fetch'], 'http://a']), 'prompt logged', 'waiting', 'permission http://a'],
  ['a prompt that was logged for the call before', [prompt(1), call(2, 'a', 'x'), result(3, 'a'), call(3.1, 'b', 'x')], logged([2.5]), 'at work', 'busy', null],
  ['a prompt that was logged for another tool', [prompt(1), rm(2)], logged([3, ['fetch']]), 'at work', 'busy', null],
  ['two prompts come in the order of the log', [prompt(1), call(2, 'a', 'ls', recorded), rm(2, recorded)], logged([3, ['sh'], 'rm -r'], [3.1, ['sh'], 'ls']), 'prompt logged', 'waiting', 'permission rm -r build'],
  ['a prompt behind one whose answer would not show', [prompt(1), call(2, 'f', 'http://a', { tool: 'fetch' }), started(2, 'f'), rm(2, recorded)], logged([3, ['fetch']], [3.1, ['sh']]), 'prompt logged', 'waiting', 'permission'],
  ['a slow tool that the pane shows to be granted', [prompt(1), call(2, 'f', 'http://a')], { ...logged([3]), pane: { shows: 'busy' } }, 'at work', 'busy', null],
  ['a logged prompt', [prompt(1), call(2, 'e', 'a.js', { toolKind: 'edit' })], { ...alive, logged: { asks: [{ ms: 3000 }] } }, 'prompt logged', 'waiting', 'permission a.js'],
  ['a command without a process', [prompt(1), rm(2, needsProcess)], looked(), 'call not started', 'waiting', 'permission rm -r build'],
  ["beside another call's command", [prompt(1), rm(2, needsProcess)], looked(command(3, 'other')), 'call not started', 'waiting', 'permission rm -r build'],
  ['a command that may be its own', [prompt(1), rm(2, needsProcess)], looked(command(3)), 'at work', 'busy', null],
  ['a command that was not looked for', [prompt(1), rm(2, needsProcess)], alive, 'at work', 'busy', null],
  ['a command that has only just been called', [prompt(1), rm(99, { onceAllowed: 'is recorded' })], alive, 'at work', 'busy', null],
  ['a command whose start is recorded', [prompt(1), rm(2, { onceAllowed: 'is recorded' }), started(3, 'rm')], alive, 'at work', 'busy', null],
  ['an edit that stays open', [prompt(1), edit(2)], alive, 'call not started', 'waiting', 'permission a.js'],
  ['an edit that has only just been called', [prompt(1), edit(99)], alive, 'at work', 'busy', null],
  ['an edit behind a command', [prompt(1), rm(2), edit(2)], alive, 'at work', 'busy', null],
  ['a reply that calls may follow', [prompt(1), reply(99.9), pause(99.9, 400)], alive, 'at work', 'busy', null],
  ['a reply that none followed', [prompt(1), reply(99), pause(99, 400)], alive, 'at rest', 'idle', 'done'],
  ['a compaction that the user has started', [prompt(1), turn(2, 'ended')], { ...alive, typedMs: 9000, pane: { shows: 'busy' } }, 'pane at work', 'busy', null],
  ['a pane that lags behind the end of a turn', [prompt(1), turn(2, 'ended')], { ...alive, typedMs: 900, pane: { shows: 'busy' } }, 'at rest', 'idle', 'done'],
  ['a menu between turns', [prompt(1), turn(2, 'ended')], { ...alive, typedMs: 9000, pane: { shows: 'prompt', kind: 'dialog' } }, 'at rest', 'idle', 'done'],
  ['a request that was never made', [prompt(1), pause(1, 60_000)], alive, 'at rest', 'idle', null],
  ['a turn that an earlier process left open', [prompt(-2), rm(-1)], alive, 'at rest', 'idle', null],
];

test.each(CASES)('%s', (_name, records, evidence, ...expected) => {
  const { because, status, attention } = decided(records, evidence);
  const needs = attention && [attention.kind, attention.target ?? []].flat().join(' ');
  expect([because.split(':')[0], status, needs]).toEqual(expected);
});

test('a verdict says when time alone will change it', () => {
  expect(decided([prompt(1), rm(99, { onceAllowed: 'is recorded' })], alive).dueMs).toBe(101_000);
  expect(decided([prompt(1)], alive).dueMs).toBe(Infinity);
});

test("a hook's prompt is a guess once keys may have answered it, unless the pane shows it", () => {
  const isGuessed = (more) =>
    decided([prompt(1), rm(2), ask(3, 'rm -r build')], { ...alive, ...more }).guessed;
  const later = { typedMs: 9000 };
  expect([{ typedMs: 900 }, later, { ...later, pane: { shows: 'prompt' } }].map(isGuessed)).toEqual([
    false,
    true,
    false,
  ]);
});

test('a pane at rest is read only just after keys, or while it shows work', () => {
  const isRead = (more) =>
    decided([prompt(1), turn(2, 'ended')], { ...alive, worksUnrecorded: true, ...more }).isInDoubt;
  expect(isRead({ typedMs: 95_000 })).toBe(true);
  expect(isRead({ typedMs: 9000, pane: { shows: 'busy' } })).toBe(true);
  expect(isRead({ typedMs: 9000, pane: { shows: 'silent' } })).toBe(false);
  expect(isRead({ typedMs: 95_000, worksUnrecorded: false })).toBe(false);
});

test('every rule has a case here, and its row in the manual', () => {
  const manual = readFileSync(new URL('../../docs/attention.md', import.meta.url), 'utf8');
  const table = manual.slice(manual.indexOf('| Rule')).split('\n\n')[0];
  expect(table.match(/(?<=^\| `)[^`]+/gm)).toEqual(Object.keys(RULES));
  expect(new Set(CASES.map((row) => row[3]))).toEqual(new Set(Object.keys(RULES)));
});
