import { amount, BadRecord, isObject, type Json, object, string, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';
import type { Fact, InLog, RecordFact } from '../../model/facts.ts';
import type { Payload } from '../../model/schema/event.ts';
import { exactFolder } from '../exact-folder.ts';
import { withoutElements } from '../injected-text.ts';
import type { LogStore } from '../provider.ts';
import { event, replied, titleFacts, turn } from '../facts.ts';
import { callsOf, textOf } from './message.ts';
import { NEWER_FORMAT, requestFacts } from './request.ts';
import { callFact, isBuiltIn, resultFact } from './tool-call.ts';

const NEWEST_VERSION = 3;
const TITLE_CHARS = 80;
/** A failed request and the note that it will be tried again are two writes, some milliseconds apart. */
const RETRY_FOLLOWS_MS = 400;

/** The client writes the HTTP status, and then the API's JSON as it came. */
function apiError(text: string): Payload {
  const status = Number(/^\d{3}\b/.exec(text)?.[0]) || null;
  const said = /"message": ?"([^"]+)"/.exec(text.slice(0, 2000))?.[1];
  const message = summary(said ? `${status ?? ''} ${said}` : text);
  return { message, severity: 'fatal', context: 'api', status };
}

/** Turns one file's entries into facts, in order. They form a tree, and every branch of it was paid for. */
class EntryParser {
  private cwd: string | null = null;
  private where: Pick<RecordFact, 'cwd' | 'exactCwd'> = { cwd: null };
  private forkedMs = -Infinity;
  /** A summary's entry names no model. */
  private model = '?';
  /** Our id of each open call by the model's, which some models use again in every reply. */
  private readonly openCalls = new Map<unknown, string>();
  private failedEntry: string | null = null;

  constructor(
    private readonly session: string,
    private readonly usageOnly = false,
  ) {}

  parse(entry: Json, offset: number): Fact[] {
    // Oh My Pi's title, which has no time.
    if (entry.type === 'title') return titleFacts(entry.title, offset, false, TITLE_CHARS);
    const ms = time(entry.timestamp);
    if (ms === null || !string(entry.type))
      throw new BadRecord(`an entry without a type or a time: ${NEWER_FORMAT}`);
    const place = { offset, ms };
    const message = object(entry.message);
    if (entry.type === 'model_change' || message.role === 'assistant')
      this.model = identifier(entry.modelId ?? message.model) ?? '?';
    if (entry.type === 'session_info') return titleFacts(entry.name, offset, true, TITLE_CHARS);
    // A fork begins with a copy of its source's entries, with their times and their usage.
    if (ms < this.forkedMs) return [];
    const facts = this.factsOf(`${this.session}:${identifier(entry.id) ?? offset}`, entry, place);
    if (facts.length === 0) return [];
    return [{ kind: 'record', ...place, ...this.where, branch: null, isListed: true }, ...facts];
  }

  private factsOf(id: string, entry: Json, place: InLog): Fact[] {
    const message = object(entry.message);
    if (entry.type === 'session') return this.header(entry, place);
    if (message.role === 'assistant') {
      this.failedEntry = message.stopReason === 'error' ? string(entry.id) : null;
      return this.reply(id, message, place);
    }
    // A prompt is written as its request is sent.
    if (message.role === 'user')
      return [
        {
          kind: 'prompt',
          id,
          ...place,
          follows: entry.parentId === null ? '' : (identifier(entry.parentId) ?? undefined),
        },
        { ...turn(place, 'attempt'), key: id },
      ];
    // Before it tries a request again, the client hides the failure from the model.
    if (entry.type === 'context_edit' && entry.targetId === this.failedEntry)
      return [{ ...turn(place, 'attempt'), key: id }];

    const { usage, model } = entry.type === 'message' ? message : entry;
    const identity = { id, ...place, aside: true };
    const facts = isObject(usage) ? requestFacts(identity, identifier(model) ?? this.model, usage) : [];
    if (entry.type === 'compaction') {
      const sizes = { tokens_before: amount(entry.tokensBefore), tokens_after: null };
      facts.push(event(place, 'compaction', id, { trigger: null, ...sizes }));
    }
    // `/tree` writes this if it sums up the branch that it leaves. Otherwise only the next prompt's parent tells.
    if (entry.type === 'branch_summary') facts.push({ kind: 'rewind', ...place, turns: null });
    const callId = message.role === 'toolResult' && this.openCalls.get(message.toolCallId);
    if (callId) facts.push(resultFact(callId, message, place));
    this.openCalls.delete(message.toolCallId);
    return facts;
  }

  private header({ cwd, parentSession, version }: Json, place: InLog): Fact[] {
    this.cwd = string(cwd);
    this.where = { cwd: pathText(cwd), exactCwd: exactFolder(cwd) };
    if (parentSession) this.forkedMs = place.ms;
    // A fork's file is written before its first prompt, and no turn of its source goes on in it.
    const opened: Fact[] = [{ kind: 'opened', ...place, how: 'start' }, turn(place, 'interrupted')];
    if ((amount(version) ?? 1) <= NEWEST_VERSION) return opened;
    return [
      ...opened,
      { kind: 'skipped', offset: place.offset, cause: `version ${version}: ${NEWER_FORMAT}` },
    ];
  }

  private reply(id: string, message: Json, place: InLog): Fact[] {
    const { stopReason } = message;
    const usage = object(message.usage);
    const wasCutOff = stopReason === 'aborted' || stopReason === 'error';
    // A stream that was cut off keeps what it had reported, which may be nothing.
    const identity = { id, ...place, aside: false };
    const facts = wasCutOff && usage.totalTokens === 0 ? [] : requestFacts(identity, this.model, usage);
    if (this.usageOnly) return facts;
    facts.push(...replied(place, textOf(message)));
    if (stopReason === 'aborted') return [...facts, turn(place, 'interrupted')];
    if (stopReason === 'error') {
      // It comes just after the request, which would otherwise count as its answer.
      const after = { ...place, offset: place.offset + 1 };
      const error = event(after, 'error', id, apiError(string(message.errorMessage) ?? ''));
      return [...facts, error, { ...turn(after, 'paused'), nextWithinMs: RETRY_FOLLOWS_MS }];
    }
    const calls = this.calls(id, callsOf(message), place);
    if (calls.length > 0) return [...facts, ...calls];
    return [...facts, turn(place, stopReason === 'deferred' ? 'woken' : 'ended')];
  }

  private calls(replyId: string, calls: Json[], place: InLog): Fact[] {
    // Only an extension asks for approval, and leaves no record of it. Beside a tool of its own, which may take any
    // time without a process, nothing tells a wait from work.
    const showsApproval = calls.every(isBuiltIn);
    return calls.map((call, block) => {
      const fact = { ...callFact(`${replyId}:${block}`, call, this.cwd, place), block };
      this.openCalls.set(call.id, fact.id);
      if (showsApproval)
        fact.onceAllowed = /shell|search/.test(fact.toolKind) ? 'has a process' : 'ends at once';
      return fact;
    });
  }
}

const withoutAttachments = withoutElements('skill', 'file');

export const transcript: LogStore = {
  needsStart: true,
  promptText: ({ message }) =>
    withoutAttachments(textOf(object(message)).replace(/<(skill|file) name="[^>\n]{0,2000}>/g, '<$1>')),
  replyText: ({ message }) => textOf(object(message)),
  commandText: ({ message }, { block = 0 }) =>
    string(object(callsOf(object(message))[block]?.arguments).command),
  parser({ session }, usageOnly) {
    const parser = new EntryParser(session, usageOnly);
    return (entry, offset) => parser.parse(entry, offset);
  },
};
