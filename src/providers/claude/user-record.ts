import { crc32 } from 'node:zlib';
import { type Json, list, object, parseObject, string, textOf, time } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import type { Fact, TaskEndFact } from '../../model/facts.ts';
import { labelDigest } from '../../model/label-digest.ts';
import { orElse } from '../../tail/load.ts';
import { withoutElements } from '../injected-text.ts';
import { turn } from '../facts.ts';
import { eventFact, type Line } from './line.ts';
import { copiedFrom } from './request.ts';
import { REPORT_CHARS, resultsOf } from './tool-result.ts';

// A `user` record is a prompt, a call's result, or one of many things that the client writes in the user's name.

const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };
const NOT_A_PROMPT = /^(?:<command-name>|<local-command-|<bash-)/;
const MAIL = /^(?:[^<\n]{0,200}\n)?<teammate-message /;

function tag(text: string, name: string): string | null {
  const start = text.indexOf(`<${name}>`);
  const end = start < 0 ? -1 : text.indexOf(`</${name}>`, start);
  if (end < 0) return null;
  return text
    .slice(start + name.length + 2, end)
    .replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? '');
}

const withoutContext = withoutElements(
  'system-reminder',
  'ide_opened_file',
  'ide_selection',
  'ide_diagnostics',
);
/** The first line of a workflow agent's task, and of a teammate's. */
const FRAME = /^(?:\[Workflow harness\b.*|<teammate-message .*)\n/;
/** A workflow's agent that has no label of its own is described by this much of its task. */
const DEFAULT_LABEL_CHARS = 60;

/** A prompt without what the client has put around it. */
export function typedText(text: string): string {
  const command = text.startsWith('<command-') && tag(text, 'command-name');
  if (command) return `${command} ${tag(text, 'command-args') ?? ''}`.trim();
  return withoutContext(text.replace(FRAME, '').replace('</teammate-message>', ''));
}

const defaultLabel = (text: string): string =>
  summary(text.replace(FRAME, '').replace(/\s+/g, ' ').trim().slice(0, DEFAULT_LABEL_CHARS)) ?? '';

function notifiedEnds(text: string, { offset, ms }: Line, queued: boolean): TaskEndFact[] {
  if (!/^\s*(?:<system-reminder>[^<]*)?<task-notification>/.test(text)) return [];
  return text.split('</task-notification>').flatMap((body): TaskEndFact[] => {
    const taskId = identifier(tag(body, 'task-id'));
    const status = tag(body, 'status');
    if (!taskId || !status || status === 'running') return [];
    const ending = status === 'completed' || status === 'failed' ? status : 'unfinished';
    const toolUseId = identifier(tag(body, 'tool-use-id'));
    const report = summary(tag(body, 'result') ?? tag(body, 'summary'), REPORT_CHARS);
    return [{ kind: 'task_end', offset, ms, taskId, toolUseId, status: ending, queued, report }];
  });
}

/** A teammate gets no task notification. It mails its lead after each turn, and when it shuts down. */
function mailedEnds(text: string, line: Line, queued: boolean): TaskEndFact[] {
  return text.split('</teammate-message>').flatMap((letter): TaskEndFact[] => {
    const body = letter.slice(letter.indexOf('>') + 1).trim();
    const { type, from, timestamp, result, idleReason } = body.startsWith('{')
      ? orElse(object(null), () => parseObject(body))
      : object(null);
    const name = identifier(from);
    if (!name || (type !== 'idle_notification' && type !== 'shutdown_approved')) return [];
    const place = { offset: line.offset, ms: time(timestamp) ?? line.ms };
    const status = idleReason === 'failed' ? 'failed' : 'completed';
    const report = summary(result, REPORT_CHARS);
    return [
      { kind: 'task_end', ...place, taskId: `teammate:${name}`, toolUseId: null, status, queued, report },
    ];
  });
}

export const taskEndsIn = (text: string, line: Line, queued: boolean): TaskEndFact[] =>
  (MAIL.test(text) ? mailedEnds : notifiedEnds)(text, line, queued);

/** What reaches a turn that is under way: the end of a task, mail, or a prompt that the user has typed meanwhile. */
export function queuedFacts({ prompt, commandMode, origin, isMeta }: Json, line: Line): Fact[] {
  const { record, file, offset, ms } = line;
  const text = textOf(prompt);
  const isTyped = commandMode === 'prompt' && (object(origin).kind ?? 'human') === 'human' && isMeta !== true;
  if (!isTyped || MAIL.test(text)) return taskEndsIn(text, line, false);
  return copiedFrom(record, file) ? [] : [{ kind: 'prompt', offset, ms }];
}

export function userFacts(line: Line): Fact[] {
  const { record, file, offset, ms } = line;
  if (copiedFrom(record, file)) return [];
  const { content } = object(record.message);
  const results = list(content)
    .map(object)
    .filter((block) => block.type === 'tool_result');
  if (results.length > 0) return resultsOf(record, results, offset, ms);

  const text = textOf(content);
  const typed = record.turnOrigin === 'human' || record.turnOrigin === 'sdk';
  const taskEnds = taskEndsIn(text, line, false);
  // Mail is a teammate's prompt, but not its lead's.
  if (taskEnds.length > 0 || (!typed && !file.agent && MAIL.test(text)))
    return [...taskEnds, turn(line, 'woken')];
  if (record.isMeta === true || record.isCompactSummary === true) return [];
  // A notice that is only filed, as of the session that a fork stems from, starts no turn.
  if (record.queueTranscriptOnly === true && !typed) return [];
  if (text.startsWith('[Request interrupted')) return [turn(line, 'interrupted')];
  const follows = record.parentUuid === null ? '' : (identifier(record.parentUuid) ?? undefined);
  // A typed skill starts a turn, and a built-in command does not. Older clients tell them by the order of the tags.
  if (text.startsWith('<command-message>') || (typed && text.startsWith('<command-name>'))) {
    const skill = identifier(tag(text, 'command-name')?.replace(/^\//, ''));
    const payload = { skill, args: summary(tag(text, 'command-args')) };
    return [{ kind: 'prompt', offset, ms, follows }, eventFact(line, 'skill_invoke', payload)];
  }
  if (NOT_A_PROMPT.test(text)) return [];
  if (!typed && string(record.turnOrigin)) return [turn(line, 'woken')];
  if (record.isSidechain !== true || record.parentUuid) return [{ kind: 'prompt', offset, ms, follows }];
  // The client warms its agents up, and files side requests under ids such as `acompact-5d41`.
  const isInternal = text === 'Warmup' || /^a[a-z_]+-[\da-f]+$/.test(file.agent ?? '');
  return [
    { kind: 'prompt', offset, ms, digest: crc32(text), labelDigest: labelDigest(defaultLabel(text)) },
    ...(isInternal ? [{ kind: 'internal', offset } as const] : []),
  ];
}
