import type { Client, Opening } from './evidence.ts';

// Most clients do not record which session they have open. So each opening of a folder is dealt, in order, to every
// client that could have made it, at a cost that says how unlikely that is. What the cheapest deals agree on is sure.

/** A client opens its first session within this time, unless a dialog holds it up. */
export const START_UP_MS = 60_000;
const CLOCK_SLACK_MS = 100;
const MAX_DEALS = 64;

const COST = {
  /** In full for a start that took `START_UP_MS` or longer, and in part for a quicker one. */
  slowStart: 1,
  /** Its arguments ask for an earlier session and it began a new one, or the reverse. */
  againstArguments: 0.5,
  /** The user left one session for another, as with /clear. */
  switch: 2,
  /** It left a session that went on being written. */
  leftAtWork: 1.5,
  /** Nothing was typed into its terminal at the time. */
  noKeys: 1.5,
  /** It has no terminal to ask, and another client was used more recently. */
  usedEarlier: 0.5,
  /** A client that we never saw did it. */
  unseenClient: 3,
};
/** Deals that differ by less than a second of start-up time are equally likely. */
const TIE = COST.slowStart * (1000 / START_UP_MS);
/** A deal that is this far behind will not catch up. */
const HOPELESS = 2 * COST.unseenClient;

/** A client as it is remembered. One that has gone still explains the sessions that it opened. */
export interface Candidate extends Pick<Client, 'pid' | 'startedMs' | 'role' | 'named' | 'resumes'> {
  /** Infinity while it runs. */
  goneMs: number;
  /** The times of the openings at which its terminal is known to have had no input. Null without a terminal. */
  noKeysAt: number[] | null;
}

export interface SessionOpening extends Opening {
  session: string;
  /** Until when the session was written, for a client that writes only to the one that it shows. */
  writtenMs?: number;
}

/** What each client has open, as the opening that last showed it. */
interface Deal {
  seats: (SessionOpening | null)[];
  /** The client of each run. */
  runs: Record<string, number>;
  cost: number;
}

/** What it costs to say that this client made an opening. Null if it cannot have. */
function costOf(clients: Candidate[], deal: Deal, index: number, opening: SessionOpening): number | null {
  const { startedMs, goneMs, role, resumes, noKeysAt } = clients[index] as Candidate;
  const { ms, kind, session } = opening;
  if (ms < startedMs - CLOCK_SLACK_MS || ms > goneMs) return null;
  const seat = deal.seats[index];
  const noKeys = noKeysAt?.includes(ms) ? COST.noKeys : 0;
  const isFirst =
    kind === 'launch'
      ? !seat || seat.ms === startedMs
      : !seat || (kind === 'prompt' && seat.kind === 'launch');
  if (isFirst) {
    const slowness = Math.min(1, Math.max(0, ms - startedMs) / START_UP_MS);
    const against = kind !== 'launch' && resumes === (kind === 'start') ? COST.againstArguments : 0;
    return slowness * COST.slowStart + against + (slowness === 1 || kind === 'prompt' ? noKeys : 0);
  }
  if (!seat || kind === 'launch') return null;
  if (seat.session === session && (kind !== 'resume' || goneMs === Infinity))
    return kind === 'prompt' ? noKeys : 0;
  if (role === 'job') return null;
  const wasUsedEarlier = !noKeysAt && deal.seats.some((other) => other && other.ms > seat.ms);
  const wasAtWork = (seat.writtenMs ?? 0) > ms;
  return COST.switch + noKeys + (wasAtWork ? COST.leftAtWork : 0) + (wasUsedEarlier ? COST.usedEarlier : 0);
}

function dealsAfter(clients: Candidate[], deal: Deal, opening: SessionOpening, before?: Opening): Deal[] {
  const { ms, kind, pid, run, session } = opening;
  const give = (index: number, cost: number): Deal => ({
    seats: deal.seats.map((seat, at) => {
      if (at === index) return (kind === 'launch' && seat) || opening;
      return seat?.session === session ? null : seat;
    }),
    runs: run === undefined ? deal.runs : { ...deal.runs, [run]: index },
    cost: deal.cost + cost,
  });
  const owner = run === undefined ? undefined : deal.runs[run];
  if (owner !== undefined) return [give(owner, clients[owner]?.noKeysAt?.includes(ms) ? COST.noKeys : 0)];
  const known = clients.findLastIndex((client) => client.pid === pid);
  if (known >= 0) return [give(known, costOf(clients, deal, known, opening) ?? 0)];
  const possible = clients.flatMap((_, index) => {
    const hasOtherRun = run !== undefined && Object.values(deal.runs).includes(index);
    const cost = hasOtherRun ? null : costOf(clients, deal, index, opening);
    return cost === null ? [] : give(index, cost);
  });
  // A job that came and went unseen began its session and prompted it. That is one client, and is paid for once.
  const isFirstPrompt = kind === 'prompt' && before?.kind === 'start' && ms < before.ms + START_UP_MS;
  const isPaid = isFirstPrompt && !deal.seats.some((seat) => seat?.session === session);
  return [...possible, give(-1, isPaid ? 0 : COST.unseenClient)];
}

/** The clients that may show a session, and those that may have run it last. One alone is sure. */
export interface Pair {
  shownBy: Set<Candidate | null>;
  ranBy: Set<Candidate | null>;
}

/** Pairs the clients of one folder with its sessions. A null in a set says that it may as well be no client. */
export function pair(clients: Candidate[], openings: SessionOpening[]): Map<string, Pair> {
  const named = clients.flatMap(({ named: session, startedMs, pid }): SessionOpening | [] =>
    session ? { session, ms: startedMs, kind: 'resume', pid } : [],
  );
  // Within one millisecond, a client comes up before it does anything else.
  const launches = openings.filter(({ kind }) => kind === 'launch');
  const others = openings.filter(({ kind }) => kind !== 'launch');
  const inOrder = [...named, ...launches, ...others].sort((a, b) => a.ms - b.ms);
  let deals: Deal[] = [{ seats: clients.map(() => null), runs: {}, cost: 0 }];
  const lastOpenings = new Map<string, Opening>();
  const lastRuns = new Map<string, string>();
  /** Clients on which deals that had to be dropped differed. Only an opening that names one settles it. */
  const doubted = new Set<number | undefined>();
  for (const opening of inOrder) {
    if (opening.run !== undefined) lastRuns.set(opening.session, opening.run);
    const before = lastOpenings.get(opening.session);
    lastOpenings.set(opening.session, opening);
    const all = deals
      .flatMap((deal) => dealsAfter(clients, deal, opening, before))
      .sort((a, b) => a.cost - b.cost);
    const best = all[0] as Deal;
    const distinct = new Map<string, Deal>();
    for (const deal of all) {
      const key = JSON.stringify([deal.seats.map((seat) => seat?.session), deal.runs]);
      if (deal.cost < best.cost + HOPELESS && !distinct.has(key)) distinct.set(key, deal);
    }
    deals = [...distinct.values()];
    for (const dropped of deals.splice(MAX_DEALS).filter(({ cost }) => cost < best.cost + TIE)) {
      for (const [at, seat] of dropped.seats.entries())
        if (seat?.session !== best.seats[at]?.session) doubted.add(clients[at]?.pid);
    }
    doubted.delete(opening.pid);
  }

  const likeliest = deals.filter(({ cost }) => cost < (deals[0] as Deal).cost + TIE);
  const liveClients = (indexOf: (deal: Deal) => number): Pair['shownBy'] => {
    const found = likeliest.map((deal) => clients[indexOf(deal)]);
    const live = new Set(found.map((client) => (client?.goneMs === Infinity ? client : null)));
    return found.some((client) => client && doubted.has(client.pid)) ? live.add(null) : live;
  };
  return new Map(
    [...new Set(inOrder.map(({ session }) => session))].map((session) => [
      session,
      {
        shownBy: liveClients((deal) => deal.seats.findIndex((seat) => seat?.session === session)),
        ranBy: liveClients((deal) => deal.runs[lastRuns.get(session) ?? ''] ?? -1),
      },
    ]),
  );
}
