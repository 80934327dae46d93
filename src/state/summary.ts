import { countSessions, groupOf } from '../model/counts.ts';
import type { Session } from '../model/schema/session.ts';
import type { Summary } from '../model/schema/summary.ts';

interface Cost {
  usd: number;
  someKnown: boolean;
  someUnknown: boolean;
  unpriced: ReadonlySet<string>;
}

const NO_COST: Cost = { usd: 0, someKnown: false, someUnknown: false, unpriced: new Set() };

function addCosts(start: Cost, sessions: Session[]): Cost {
  const cost = { ...start, unpriced: new Set(start.unpriced) };
  for (const { usage } of sessions) {
    cost.usd += usage.cost_usd ?? 0;
    cost.someUnknown ||= usage.cost_usd === null;
    cost.someKnown ||= usage.cost_usd !== null && usage.requests > 0;
    for (const model of usage.unpriced_models) cost.unpriced.add(model);
  }
  return cost;
}

/** The figures of a status bar. Ended sessions are added up only when one of them changes, so history costs nothing. */
export class Summarizer {
  private parts: { openIds: Set<string>; endedCost: Cost } | null = null;

  constructor(
    private readonly sessions: ReadonlyMap<string, Session>,
    private readonly since: string,
  ) {}

  sessionChanged(id: string): void {
    if (!this.parts?.openIds.has(id)) this.parts = null;
  }

  summary(catchingUp: boolean, quota: Summary['quota'], unread: number): Summary {
    const { openIds, endedCost } = (this.parts ??= this.divide());
    // One of these may have ended or gone since, which the counts allow for.
    const open = [...openIds].flatMap((id) => this.sessions.get(id) ?? []);
    const { waiting, failed, done, busy, idle, subagents } = countSessions(open);
    const { usd, someKnown, someUnknown, unpriced } = addCosts(endedCost, open);
    const isUnknown = !someKnown && (someUnknown || unread > 0);
    return {
      waiting,
      failed,
      done,
      busy,
      idle,
      subagents,
      cost_usd: isUnknown ? null : usd,
      unpriced_models: [...unpriced].sort(),
      unread,
      quota,
      since: this.since,
      catching_up: catchingUp,
    };
  }

  private divide(): NonNullable<Summarizer['parts']> {
    const openIds = new Set<string>();
    const ended: Session[] = [];
    for (const [id, session] of this.sessions) {
      if (groupOf(session) === 'ended') ended.push(session);
      else openIds.add(id);
    }
    return { openIds, endedCost: addCosts(NO_COST, ended) };
  }
}
