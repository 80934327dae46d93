import type { Replica } from '../../protocol/replica.ts';
import type { Agent, Session } from '../../model/schema/session.ts';

const RETRY_MS = 5000;
/** More than a filter goes through in a long history. A label is some hundred bytes. */
const MAX_KEPT = 20_000;

/** The start of the first prompt of a session, or of one of its subagents. Null until it has been fetched. */
export type LabelOf = (id: string, session: Session, agentId: string | null) => string | null;

/** Changes when a prompt may have turned up where there was none. */
const progressOf = (session: Session, agent: Agent | undefined): string =>
  `${(agent ?? session).transcript} ${agent ? agent.usage.requests > 0 : session.prompts}`;

/** Labels are no part of the state. This fetches those that are looked at, each once. */
export class Labels {
  private readonly known = new Map<string, { text: string | null; progress: string }>();
  private fetching: Promise<void> = Promise.resolve();

  constructor(
    private readonly replica: Replica,
    private readonly onFetched: () => void,
  ) {}

  readonly of: LabelOf = (id, session, agentId) => {
    const key = `${id}/${agentId ?? ''}`;
    const known = this.known.get(key);
    if (known?.text) return known.text;
    const progress = progressOf(session, session.agents[agentId ?? '']);
    if (known?.progress === progress) return null;
    if (this.known.size >= MAX_KEPT) this.known.clear();
    this.known.set(key, { text: null, progress });
    this.fetching = this.fetching.then(() => this.fetch(key, id, agentId));
    return null;
  };

  private async fetch(key: string, session: string, agent: string | null): Promise<void> {
    const request = this.replica.connection?.request({ op: 'label', session, agent });
    const answer = await request?.catch(() => undefined);
    if (!answer) return void setTimeout(() => this.known.delete(key), RETRY_MS).unref();
    if (answer.text === null) return;
    this.known.set(key, { text: answer.text, progress: '' });
    this.onFetched();
  }
}
