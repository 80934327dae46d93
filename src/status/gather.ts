import type { CallFact } from '../model/facts.ts';
import { sameJson } from '../model/patch.ts';
import type { SessionFacts } from '../state/session/session-facts.ts';
import { nameCommands } from './commands.ts';
import { decide } from './decide.ts';
import type {
  Clients,
  Evidence,
  Opening,
  PaneReading,
  PaneTitles,
  PaneWatch,
  TerminalClient,
  RelayedCall,
  SessionProcess,
} from './evidence.ts';
import { Pairings, type Unpaired } from './pairings.ts';
import { UnseenClients } from './unseen-clients.ts';

const PAIRING_PROMPTS = 3;

const openCallsOf = ({ conversations }: SessionFacts): CallFact[] =>
  conversations.flatMap((conversation) => conversation.openCalls());

/** When its records say that a client took it up, and its newest prompts. */
function openingsOf({ conversations, writtenMs }: SessionFacts): Opening[] {
  return conversations.flatMap(({ file, openings, prompts }): Opening[] => {
    if (file.agent) return [];
    const dated = openings.filter((fact, at) => fact.ms !== null || at === openings.length - 1);
    return [
      ...dated.map(({ ms, how }) => ({ ms: ms ?? writtenMs, kind: how })),
      ...prompts.slice(-PAIRING_PROMPTS).map(({ ms }) => ({ ms, kind: 'prompt' }) as const),
    ];
  });
}

/** What a pane showed under another key is out of date. */
function paneKeyOf(facts: SessionFacts): string {
  const { found, bus, mains } = facts;
  const calls = openCallsOf(facts);
  const { phase, lastPrompt } = mains.at(-1)?.turn ?? {};
  const asked = [bus?.asks.at(-1)?.fact.ms, found.sighting?.stated?.sinceMs];
  return [found.id, phase, lastPrompt?.ms, calls[0]?.id, calls.length, ...asked].join(':');
}

/** Joins what providers, the process table and the panes tell into each session's evidence. */
export class EvidenceGatherer {
  /** By session: those whose files leave their status in doubt. */
  readonly watches = new Map<string, PaneWatch>();
  private readonly pairings = new Pairings();
  private readonly unseen: UnseenClients;
  /** The panes' titles, on their way to the providers. */
  titles: PaneTitles = {};
  private clients: Clients = { all: [], lookedMs: -Infinity };
  private panes: Record<string, PaneReading> = {};
  private sighted: SessionFacts[] = [];
  private clientsChanged = false;

  constructor(
    private readonly factsById: ReadonlyMap<string, SessionFacts>,
    /** The sessions that are to be decided again. */
    private readonly dirty: Set<string>,
    nowMs: number,
  ) {
    this.unseen = new UnseenClients(nowMs);
  }

  get hasChanges(): boolean {
    return this.clientsChanged;
  }

  get terminals(): TerminalClient[] {
    return this.clients.all.flatMap(({ pid, provider, role }) =>
      role === 'terminal' ? { pid, provider } : [],
    );
  }

  setClients(clients: Clients): void {
    this.clients = clients;
    this.clientsChanged = true;
    for (const id of this.watches.keys()) this.dirty.add(id);
  }

  setPanes(panes: Record<string, PaneReading>): void {
    for (const [id, { key }] of this.watches) if (!sameJson(panes[key], this.panes[key])) this.dirty.add(id);
    this.panes = panes;
  }

  /** Runs before sessions are decided. It adds those whose evidence depends on one that has changed. */
  update(nowMs: number): void {
    const { dirty, pairings } = this;
    const before = this.sighted;
    this.sighted = [...this.factsById.values()].filter(({ found }) => found.sighting);
    const changed = [...before, ...this.sighted].filter(({ found }) => dirty.has(found.id));
    if (this.clientsChanged || changed.some(({ found }) => !found.sighting?.process)) {
      const unpaired = this.sighted.flatMap((facts) => this.unpaired(facts));
      for (const id of pairings.update(this.clients.all, unpaired, nowMs)) dirty.add(id);
    }
    this.clientsChanged = false;
    const leads = new Set(changed.map(({ found }) => found.sighting?.lead?.session ?? found.id));
    for (const { found } of this.sighted)
      if (leads.has(found.sighting?.lead?.session ?? found.id)) dirty.add(found.id);
    for (const id of dirty) this.noteProcess(id, nowMs);
  }

  /** Takes each session's verdict, or none for one that has gone. */
  noteVerdict(id: string, verdict: { isInDoubt: boolean; evidence: Evidence } | undefined): void {
    const facts = verdict?.isInDoubt && this.factsById.get(id);
    if (!facts) return void this.watches.delete(id);
    this.watches.set(id, {
      key: paneKeyOf(facts),
      pid: verdict.evidence.process?.pid ?? null,
      provider: facts.provider,
      patterns: verdict.evidence.patterns,
    });
  }

  of(facts: SessionFacts, nowMs: number): Evidence {
    const { id, sighting, listsProcesses } = facts.found;
    const paired = this.pairings.of(id);
    const lead = this.factsById.get(sighting?.lead?.session ?? '');
    const isLeadAsking = lead?.found.sighting?.stated?.status === 'waiting' && !lead.found.sighting.lead;
    const asked = isLeadAsking ? decide(lead, this.of(lead, nowMs), nowMs).attention : null;
    return {
      cwd: sighting?.cwd ?? paired?.terminals[0]?.cwd ?? null,
      process: this.processOf(facts),
      stated: sighting?.stated,
      logged: sighting?.logged,
      patterns: sighting?.patterns,
      worksUnrecorded: sighting?.worksUnrecorded,
      isComplete: listsProcesses,
      typedMs: Math.max(0, ...(paired?.terminals ?? []).map(({ typedMs }) => typedMs ?? 0)),
      commands: paired && { running: this.commandsOf(id), lookedMs: this.clients.lookedMs },
      // The pane of a suspended terminal shows the shell, while a server may go on with the session.
      pane: paired?.terminals.some(({ isStopped }) => isStopped) ? undefined : this.panes[paneKeyOf(facts)],
      team: sighting?.stated && this.teamOf(id),
      asksAtLead: asked?.kind === 'permission' && asked.agent_id === sighting?.lead?.agentId,
    };
  }

  private seenProcess({ id, sighting }: SessionFacts['found']): SessionProcess | undefined {
    return sighting?.process ?? this.pairings.of(id)?.process;
  }

  private noteProcess(id: string, nowMs: number): void {
    const found = this.factsById.get(id)?.found;
    if (!found) this.unseen.forget(id);
    else this.unseen.note(id, this.seenProcess(found)?.state === 'alive', nowMs);
  }

  private processOf({ found, mains, writtenMs }: SessionFacts): SessionProcess | undefined {
    const turn = found.mayRunUnseen && mains.at(-1)?.turn;
    const isUnseen = turn && this.unseen.has(found.id, turn, writtenMs);
    return isUnseen ? { state: 'uncheckable', pid: null, startedMs: null } : this.seenProcess(found);
  }

  private unpaired(facts: SessionFacts): Unpaired | [] {
    const { id, provider, sighting } = facts.found;
    if (!sighting || sighting.process) return [];
    const calls = openCallsOf(facts);
    const runBy = (calls.length > 0 ? this.clients.all : [])
      .filter(({ commands }) => nameCommands(commands, calls).some(({ callIds }) => callIds.length > 0))
      .map(({ pid }) => pid);
    return { id, provider, sighting, openings: openingsOf(facts), lastMs: facts.lastMs, runBy };
  }

  /** One process may run the commands of several sessions, so each is named from the calls of all. */
  private commandsOf(id: string): NonNullable<Evidence['commands']>['running'] {
    const hosts = this.pairings.of(id)?.hosts ?? [];
    const commands = hosts.flatMap((host) => host.commands).filter(({ session = id }) => session === id);
    if (commands.length === 0) return [];
    const isShared = commands.some(({ session }) => !session);
    const isNeighbour = ({ found }: SessionFacts): boolean =>
      found.id === id ||
      (isShared && Boolean(this.pairings.of(found.id)?.hosts.some((host) => hosts.includes(host))));
    return nameCommands(commands, this.sighted.filter(isNeighbour).flatMap(openCallsOf));
  }

  private teamOf(lead: string): Evidence['team'] {
    const teammates = this.sighted.filter(({ found }) => found.sighting?.lead?.session === lead);
    const working = teammates.filter(({ found }) => found.sighting?.stated?.status !== 'idle');
    // Only a conversation's oldest open call can be asking.
    const calls = working.flatMap(({ found, mains }): RelayedCall | [] => {
      const [call] = mains.at(-1)?.openCalls() ?? [];
      const agentId = found.sighting?.lead?.agentId;
      return call && agentId ? { agentId, tool: call.tool, target: call.target, ms: call.ms } : [];
    });
    return teammates.length > 0 ? { isResting: working.length === 0, calls } : undefined;
  }
}
