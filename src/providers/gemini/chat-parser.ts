import { BadRecord, badRecordCause, type Json, list, object, string, time } from '../../formats/json.ts';
import { identifier, summary } from '../../formats/text.ts';
import type { Fact, InLog, OpenedFact } from '../../model/facts.ts';
import type { FileRole } from '../../model/files.ts';
import type { Payload } from '../../model/schema/event.ts';
import { digestOf } from '../digest.ts';
import { event, replied, titleFacts, turn } from '../facts.ts';
import { callId, callsOf, textsOf, typedTexts } from './message.ts';
import { NEWER_FORMAT, requestOf, unreadRequest } from './request.ts';
import { callFact, runsUnasked } from './tool-call.ts';
import { hasEnded, resultFact, wasCutOffByUser } from './tool-result.ts';

const TITLE_CHARS = 80;
/** A reply and its calls are two writes, a few milliseconds apart. */
const CALLS_FOLLOW_MS = 400;
const MESSAGE_TYPES = new Set<unknown>(['user', 'gemini', 'info', 'warning', 'error']);
/** The notices after which the client is back at its prompt. Others come in the middle of a turn. */
const STOP_NOTICE =
  /^(?:Request cancelled|User cancelled|Agent execution stopped|A potential loop was detected|The session has reached the maximum|Sending this message)/;
/** What the client adds for the model to read later, such as the output of `!ls`. It sends no request for it. */
const CONTEXT = /^\s*(?:<session_context>|I ran the following shell command:\n```sh\n)/;

/** The client prints the API's JSON as it came, at times escaped once more. */
function apiError(text: string): Payload {
  const head = text.slice(0, 2000).replace(/\\+n/g, ' ').replace(/\\+"/g, '"');
  const status = Number(/"code": ?(\d{3})\b/.exec(head)?.[1]) || null;
  const said = [...head.matchAll(/"message": ?"([^"]+)"/g)].at(-1)?.[1];
  const message = said ? `${status ?? ''} ${said}` : text.replace(/^\[API Error: (.*)\]/s, '$1');
  return { message: summary(message), severity: 'fatal', context: 'api', status };
}

/**
 * Turns one file's records into facts, in order. The client writes a message again whenever it changes, and copies
 * old ones on an import or a compression, so this remembers what it has told.
 */
export class ChatParser {
  private startMs: number | null = null;
  private lastMs: number | null = null;
  private readonly seenMessages = new Set<string>();
  private readonly billed = new Map<string, number>();
  /** Whether each call has ended. */
  private readonly calls = new Map<string, boolean>();
  private hasPrompt = false;
  private isTurnOpen = false;
  /** A reload cut an open turn off. If it turns out to be a compression, the turn goes on. */
  private wasCutOff = false;
  /** The messages that follow a snapshot are the kept turns, under new ids. */
  private isReplaying = false;
  /** A resume is written without a time, so it gets that of the next record. */
  private isResumeUndated = false;

  constructor(
    private readonly file: FileRole,
    private readonly usageOnly = false,
    private readonly skipsAhead = false,
  ) {}

  header(header: Json, offset: number): Fact[] {
    this.startMs ??= time(header.startTime);
    const updatedMs = time(header.lastUpdated) ?? 0;
    return [
      ...titleFacts(header.summary, offset, false, TITLE_CHARS),
      ...(this.startMs === null ? [] : this.opened('start', offset, time(header.startTime))),
      // A document does not mark a resume, so its last update stands for one.
      ...(updatedMs > (time(header.startTime) ?? Infinity) ? this.opened('resume', offset, updatedMs) : []),
    ];
  }

  set(fields: Json, offset: number): Fact[] {
    const facts = titleFacts(fields.summary, offset, false, TITLE_CHARS);
    // The client loads its file again on a resume, which leaves the last process's turn unfinished, and to compress.
    if ('sessionId' in fields) {
      this.isResumeUndated = true;
      facts.push(...this.opened('resume', offset, null));
      this.wasCutOff = this.isTurnOpen;
      if (this.isTurnOpen) facts.push(this.stop({ offset, ms: this.lastMs ?? 0 }));
    }
    // Some clients write the whole history again. Only a reply or a snapshot that no line has told of is news.
    for (const message of list(fields.messages).map(object)) {
      const isNews = message.tokens ? !this.billed.has(identifier(message.id) ?? '') : isSnapshot(message);
      const wasSkipped = this.skipsAhead && (time(message.timestamp) ?? 0) < (this.lastMs ?? 0);
      if (isNews && !wasSkipped) facts.push(...this.message(message, offset));
    }
    this.isReplaying = false;
    return [...facts, ...this.dateResume(offset, time(fields.lastUpdated))];
  }

  historyEdited(): Fact[] {
    this.isReplaying = false;
    return [];
  }

  /** The client also takes back the prompt of a request that has failed, while its turn is still open. */
  rewound(offset: number): Fact[] {
    this.historyEdited();
    if (this.lastMs === null) return [];
    const place = { offset, ms: this.lastMs };
    return [this.isTurnOpen ? turn(place, 'withdrawn') : { kind: 'rewind', ...place, turns: null }];
  }

  message(message: Json, offset: number): Fact[] {
    const ms = time(message.timestamp);
    if (!MESSAGE_TYPES.has(message.type)) throw new BadRecord(`an unknown type of message: ${NEWER_FORMAT}`);
    if (ms === null) throw new BadRecord('no readable timestamp');
    // An import keeps the ids, times and tokens of the session that paid for them.
    if (ms < (this.startMs ?? -Infinity)) return [];
    const id = identifier(message.id) ?? `${this.file.session}:${this.file.agent ?? ''}:${ms}`;
    const isNew = !this.seenMessages.has(id);
    this.seenMessages.add(id);
    const place = { offset, ms };
    let facts: Fact[] = [];
    if (message.type === 'gemini') facts = this.reply(id, message, isNew, place);
    else if (!isNew) return [];
    else if (message.type === 'user') facts = this.userMessage(id, message, place);
    else facts = this.notice(id, message, place);
    return facts.length > 0 ? [...this.dateResume(offset, ms), ...this.records(offset, facts), ...facts] : [];
  }

  private opened(how: OpenedFact['how'], offset: number, ms: number | null): Fact[] {
    return this.file.agent ? [] : [{ kind: 'opened', offset, ms, how }];
  }

  private dateResume(offset: number, ms: number | null): Fact[] {
    if (!this.isResumeUndated || ms === null) return [];
    this.isResumeUndated = false;
    return this.opened('resume', offset, ms);
  }

  /** A file in which nothing has happened has no record, so the stub that a resume leaves is never the newest. */
  private records(offset: number, facts: Fact[]): Fact[] {
    const times = this.lastMs === null && this.startMs !== null ? [this.startMs] : [];
    for (const fact of facts) if ('ms' in fact) this.lastMs = Math.max(this.lastMs ?? 0, fact.ms ?? 0);
    if (this.lastMs !== null) times.push(this.lastMs);
    const cwd = this.file.project ?? null;
    const exactCwd = this.file.exactProject;
    return times.map((ms) => ({ kind: 'record', offset, ms, cwd, exactCwd, branch: null, isListed: true }));
  }

  private stop(place: InLog): Fact {
    this.isTurnOpen = false;
    return turn(place, 'interrupted');
  }

  private userMessage(id: string, message: Json, place: InLog): Fact[] {
    if (isSnapshot(message)) {
      const payload = { trigger: null, tokens_before: null, tokens_after: null };
      const goesOn = this.wasCutOff ? [turn(place, 'woken')] : [];
      this.isTurnOpen ||= this.wasCutOff;
      this.isReplaying = true;
      this.wasCutOff = false;
      return [event(place, 'compaction', id, payload), ...goesOn];
    }
    const texts = typedTexts(message);
    // A call's result is told by the reply that holds the call.
    const isResult = list(message.content).some((part) => object(part).functionResponse);
    if (this.isReplaying || isResult || CONTEXT.test(texts[0] ?? '')) return [];
    this.isTurnOpen = true;
    this.wasCutOff = false;
    if (this.file.agent && this.hasPrompt) return [turn(place, 'woken')];
    this.hasPrompt = true;
    const digest = this.file.agent ? (digestOf(texts.at(-1)) ?? undefined) : undefined;
    return [
      { kind: 'prompt', id, ...place, digest },
      // A prompt is written as its request is sent.
      { ...turn(place, 'attempt'), key: id },
    ];
  }

  private notice(id: string, { type, content }: Json, place: InLog): Fact[] {
    const text = textsOf(content).join('\n');
    if (type === 'error' && (this.isTurnOpen || text.startsWith('[API Error'))) {
      this.isTurnOpen = false;
      return [event(place, 'error', id, apiError(text))];
    }
    return STOP_NOTICE.test(text) ? [this.stop(place)] : [];
  }

  private reply(id: string, message: Json, isNew: boolean, place: InLog): Fact[] {
    const facts = this.request(id, message, place);
    if (this.usageOnly) return facts;
    const calls = callsOf(message);
    // The client makes replies up, as after an interruption, and gives them no model.
    if (isNew && (message.tokens || string(message.model))) {
      const reply = replied(place, textsOf(message.content).join(''));
      const hasText = reply.length > 0;
      if (hasText) facts.push(...reply, { ...turn(place, 'paused'), nextWithinMs: CALLS_FOLLOW_MS });
      // A reply is written before its calls are. One without a text must have some.
      this.isTurnOpen = !hasText;
      if (!hasText) facts.push(turn(place, 'woken'));
      else if ((this.billed.get(id) ?? -1) < 0 && calls.length === 0) facts.push(turn(place, 'ended'));
    }
    const ofCalls = calls.flatMap((call, block) => this.call(call, block, place));
    // A call may be written as cancelled first, and only then with that reason.
    const isCutOff = this.isTurnOpen && calls.some(wasCutOffByUser);
    if (ofCalls.length === 0 && !isCutOff) return facts;
    this.isTurnOpen = true;
    // The model is not asked again. The turn ends just after the results, which would keep it open.
    if (isCutOff || calls.every(({ status }) => status === 'cancelled'))
      ofCalls.push(this.stop({ offset: place.offset + 1, ms: time(calls[0]?.timestamp) ?? place.ms }));
    return [...facts, ...ofCalls];
  }

  private request(id: string, message: Json, place: InLog): Fact[] {
    if (!message.tokens) return [];
    const billed = this.billed.get(id) ?? -1;
    try {
      const request = requestOf(id, message, place);
      if (request.output <= billed) return [];
      this.billed.set(id, request.output);
      return [request];
    } catch (error) {
      this.billed.set(id, billed);
      return [
        unreadRequest(id, place),
        { kind: 'skipped', offset: place.offset, cause: badRecordCause(error) },
      ];
    }
  }

  private call(call: Json, block: number, place: InLog): Fact[] {
    const ownId = identifier(call.id);
    if (!ownId) return [];
    const id = callId(this.file, ownId);
    const hadEnded = this.calls.get(ownId);
    const facts: Fact[] = [];
    if (hadEnded === undefined) {
      const fact = { ...callFact(id, call, this.file.project ?? null, place), block };
      if (runsUnasked(fact)) facts.push(fact, { kind: 'call_start', id, ...place });
      else facts.push({ ...fact, hidesWait: true });
    }
    if (!hadEnded && hasEnded(call))
      facts.push(resultFact(id, call, { offset: place.offset, ms: time(call.timestamp) ?? place.ms }));
    this.calls.set(ownId, hadEnded || hasEnded(call));
    return facts;
  }
}

/** The model that writes a snapshot may think aloud before it. */
const isSnapshot = ({ type, content }: Json): boolean =>
  type === 'user' && /^\s*(?:<scratchpad>.*?|```\w*\s*)?<state_snapshot>/s.test(textsOf(content)[0] ?? '');
