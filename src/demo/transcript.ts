import { randomUUID } from 'node:crypto';
import type { Json } from '../formats/json.ts';
import { type Coroutine, hexId, type Simulation } from './simulation.ts';

/** What the main conversation and the subagents of one session share. */
export interface SessionContext {
  sim: Simulation;
  id: string;
  /** The session's folder, relative to the demo's home. Its transcript lies beside it. */
  home: string;
  cwd: string;
  branch: string;
}

export interface CallResult {
  text?: string;
  failed?: boolean;
  /** More keys for the record of the result. */
  record?: Json;
}

export const CLIENT_VERSION = '2.1.358';
const COMPACT_AT_TOKENS = 175_000;

/** One transcript, written as Claude Code would write it. */
export class DemoTranscript {
  readonly sim: Simulation;
  readonly append: (record: object) => void;
  private contextTokens = 0;
  private compactAtTokens = COMPACT_AT_TOKENS;
  private lastUuid: string | null = null;

  constructor(
    readonly context: SessionContext,
    readonly model: string,
    readonly agent: { id: string; type: string; file: string } | null = null,
  ) {
    this.sim = context.sim;
    this.append = context.sim.folder.log(`${agent?.file ?? context.home}.jsonl`);
  }

  record(type: string, fields: Json): void {
    const { id, cwd, branch, sim } = this.context;
    const parentUuid = this.lastUuid;
    const uuid = randomUUID();
    const origin = { sessionId: id, cwd, gitBranch: branch, version: CLIENT_VERSION, entrypoint: 'cli' };
    const side = { isSidechain: this.agent !== null, agentId: this.agent?.id };
    this.append({ type, uuid, parentUuid, timestamp: sim.nowIso, ...origin, ...side, ...fields });
    this.lastUuid = uuid;
  }

  /** Goes on as if from a long conversation in a large window. */
  fillContext(tokens: number): void {
    this.contextTokens = tokens;
    this.compactAtTokens = tokens + COMPACT_AT_TOKENS / 2;
  }

  prompt(text: string): void {
    this.record('user', {
      turnOrigin: this.agent ? undefined : 'human',
      message: { role: 'user', content: text },
    });
  }

  *say(text: string): Coroutine {
    yield* this.reply({ type: 'text', text }, 'end_turn');
  }

  /** Writes a tool call, and returns its id. */
  *startCall(name: string, input: Json): Coroutine<string> {
    const id = `toolu_demo${hexId(16)}`;
    yield* this.reply({ type: 'tool_use', id, name, input }, 'tool_use');
    return id;
  }

  endCall(id: string, { text = 'Done.', failed = false, record }: CallResult = {}): void {
    const content = [{ type: 'tool_result', tool_use_id: id, content: text, is_error: failed }];
    this.record('user', { message: { role: 'user', content }, ...record });
  }

  /** A whole call, which takes about `ms`. */
  *call(name: string, input: Json, ms: number, outcome?: CallResult): Coroutine {
    const id = yield* this.startCall(name, input);
    yield this.sim.between(Math.round(ms * 0.7), Math.round(ms * 1.3));
    this.endCall(id, outcome);
  }

  /** The API rejects a request, and the client tries again. */
  *retry(status: number, formatted: string): Coroutine {
    const retryInMs = 2000;
    this.record('system', {
      subtype: 'api_error',
      error: { status, formatted },
      retryAttempt: 1,
      maxRetries: 10,
      retryInMs,
    });
    yield retryInMs;
  }

  /** The same request is sent again and again, which is all that a terminal session records of its retries. */
  *resend(attempts: number, gapMs: number): Coroutine {
    const digest = hexId(64);
    for (let attempt = 0; attempt < attempts; attempt++) {
      this.request(digest);
      yield gapMs;
    }
  }

  /** The API refuses a request for good. */
  fail(status: number, text: string): void {
    const message = {
      id: randomUUID(),
      model: '<synthetic>',
      role: 'assistant',
      content: [{ type: 'text', text }],
    };
    this.record('assistant', { message, isApiErrorMessage: true, apiErrorStatus: status });
  }

  private request(requestDigest: string): void {
    const about = { sessionId: this.context.id, id: randomUUID(), timestamp: this.sim.nowIso };
    this.append({ type: 'api-request', ...about, querySource: 'repl_main_thread', requestDigest });
  }

  private *reply(block: Json, stop_reason: string): Coroutine {
    const { sim } = this;
    if (this.contextTokens > this.compactAtTokens) this.compact();
    if (!this.agent) this.request(hexId(64));
    yield sim.between(500, 1800);
    const fresh =
      this.contextTokens === 0 ? sim.between(9000, 16_000) : sim.between(400, this.agent ? 2500 : 6000);
    const usage = {
      input_tokens: sim.between(3, 240),
      output_tokens: sim.between(60, 620),
      cache_read_input_tokens: this.contextTokens,
      cache_creation_input_tokens: fresh,
      cache_creation: { ephemeral_5m_input_tokens: fresh, ephemeral_1h_input_tokens: 0 },
    };
    this.contextTokens += fresh;
    const message = {
      id: `msg_demo${hexId(16)}`,
      model: this.model,
      role: 'assistant',
      content: [block],
      stop_reason,
      usage,
    };
    this.record('assistant', { message, requestId: `req_demo${hexId(16)}` });
  }

  private compact(): void {
    const postTokens = this.sim.between(18_000, 26_000);
    const compactMetadata = { trigger: 'auto', preTokens: this.contextTokens, postTokens };
    this.record('system', { subtype: 'compact_boundary', compactMetadata });
    this.contextTokens = postTokens;
  }
}
