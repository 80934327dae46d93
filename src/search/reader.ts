import type { CallFact, Effect, Fact } from '../model/facts.ts';
import { opensPullRequest } from '../model/pull-request.ts';
import type { Said } from '../providers/said.ts';
import type { Findings } from './findings.ts';

/** Offers to a search what counts in one transcript. What a client injects, and what a tool prints, has no text here. */
export class TranscriptReader {
  /** Whether a record has named its folder. */
  hasFolder = false;
  /** Its title may be in another session's file. */
  isTitledApart = false;
  /** It is the client's own side request, as for a summary. */
  private isInternal = false;
  /** The calls whose result decides what they count for. */
  private readonly open = new Map<string, CallFact>();

  constructor(
    private readonly findings: Findings,
    private readonly isSubagent: boolean,
  ) {}

  get isDone(): boolean {
    return this.isInternal || this.findings.isComplete;
  }

  /** The next records are needed even if they have none of the terms. */
  get awaitsResult(): boolean {
    return this.open.size > 0;
  }

  take(said: Said[], isSubagent = this.isSubagent): void {
    for (const { fact, text, inner } of said) {
      if (this.isDone) return;
      if (inner) this.take(inner, true);
      else if (fact.kind === 'internal') this.isInternal = isSubagent === this.isSubagent;
      // A subagent's prompt is not the user's, nor is its title the session's.
      else if (isSubagent && (fact.kind === 'prompt' || fact.kind === 'title')) continue;
      else this.takeFact(fact, text);
    }
  }

  /** An edit whose result was not read may well have been made. */
  end(): void {
    for (const { effect } of this.open.values()) this.offerChange(effect);
  }

  private takeFact(fact: Fact, text = ''): void {
    const { findings } = this;
    if (fact.kind === 'prompt') findings.offer('prompt', text);
    else if (fact.kind === 'turn') findings.offer('reply', text);
    else if (fact.kind === 'title') findings.offer('title', fact.text);
    else if (fact.kind === 'event') this.offerChange(fact);
    else if (fact.kind === 'record_id') this.isTitledApart = true;
    else if (fact.kind === 'record') {
      this.hasFolder ||= fact.cwd !== null;
      findings.offer('project', fact.cwd ?? '');
      findings.offer('branch', fact.branch ?? '');
    } else if (fact.kind === 'call') {
      findings.offer('command', text);
      if (fact.toolKind === 'edit' || fact.effect?.type === 'file_change' || opensPullRequest(fact))
        this.open.set(fact.id, fact);
    } else if (fact.kind === 'result') {
      const call = this.open.get(fact.id);
      this.open.delete(fact.id);
      // An edit that failed or was refused changed nothing.
      if (call && fact.outcome === 'ok') this.offerChange(call.effect);
      if (call && opensPullRequest(call)) this.offerPullRequest(fact.detail?.pullRequest);
    } else if (fact.kind === 'command_end' && fact.work.opensPullRequest)
      this.offerPullRequest(fact.printed.pullRequest);
  }

  private offerChange(effect: Effect | null): void {
    const path = effect?.type === 'file_change' && effect.payload.path;
    if (typeof path === 'string') this.findings.offer('file', path);
  }

  private offerPullRequest(opened: { number: number; url: string } | undefined): void {
    if (opened) this.findings.offer('pull_request', `PR #${opened.number} ${opened.url}`);
  }
}
