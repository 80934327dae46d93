import type {
  Fact,
  FinalCountFact,
  RecordIdFact,
  RequestFact,
  SummaryFact,
  TitleFact,
} from '../model/facts.ts';
import { fuller } from '../model/usage/usage-index.ts';
import type { Opening } from '../status/evidence.ts';

export interface BranchRequest extends RequestFact {
  branch: string | null;
}

/** What `usage` and `sessions` keep of a file, or of a part of one. */
export interface Outline {
  requests: BranchRequest[];
  finalCounts: FinalCountFact[];
  /** The first folder that a record names. */
  opening: { cwd: string; exactCwd?: string; ms: number } | null;
  lastMs: number | null;
  /** When a client began or resumed it. */
  opened: Opening[];
  /** The last branch that a record names. */
  branch: string | null;
  userTitle: TitleFact | null;
  modelTitle: TitleFact | null;
  summaries: (SummaryFact | RecordIdFact)[];
  skipped: number;
  /** Why it could not be read, or why its first bad line was skipped. */
  fault: string | null;
}

export const emptyOutline = (): Outline => ({
  requests: [],
  finalCounts: [],
  opening: null,
  lastMs: null,
  opened: [],
  branch: null,
  userTitle: null,
  modelTitle: null,
  summaries: [],
  skipped: 0,
  fault: null,
});

function noteRequest({ requests, branch }: Outline, fact: RequestFact): void {
  const request = fact as BranchRequest;
  request.branch = branch;
  const last = requests.at(-1);
  // Each line of a reply repeats its request, which need not cross threads more than once.
  if (last?.id !== request.id) requests.push(request);
  else if (fuller(last, request) === request) requests[requests.length - 1] = request;
}

/** Takes the facts of one file in the order of its records. */
export function note(outline: Outline, fact: Fact): void {
  if (fact.kind === 'request') noteRequest(outline, fact);
  else if (fact.kind === 'record') {
    if (fact.cwd) outline.opening ??= { cwd: fact.cwd, exactCwd: fact.exactCwd, ms: fact.ms };
    outline.lastMs = Math.max(outline.lastMs ?? 0, fact.ms);
    outline.branch = fact.branch ?? outline.branch;
  } else if (fact.kind === 'title') outline[fact.byUser ? 'userTitle' : 'modelTitle'] = fact;
  else if (fact.kind === 'opened')
    outline.opened.push({ ms: fact.ms ?? outline.lastMs ?? 0, kind: fact.how });
  else if (fact.kind === 'final_count') outline.finalCounts.push(fact);
  else if (fact.kind === 'summary' || fact.kind === 'record_id') outline.summaries.push(fact);
  else if (fact.kind === 'sidechain') for (const inner of fact.facts) note(outline, inner);
  else if (fact.kind === 'skipped') {
    outline.skipped++;
    outline.fault ??= fact.cause;
  }
}

/** One outline for a file from those of its parts, in their order. */
export const joined = (a: Outline, b: Outline): Outline => ({
  requests: a.requests.concat(b.requests),
  finalCounts: a.finalCounts.concat(b.finalCounts),
  opening: a.opening ?? b.opening,
  lastMs: Math.max(a.lastMs ?? 0, b.lastMs ?? 0) || null,
  opened: a.opened.concat(b.opened),
  branch: b.branch ?? a.branch,
  userTitle: b.userTitle ?? a.userTitle,
  modelTitle: b.modelTitle ?? a.modelTitle,
  summaries: a.summaries.concat(b.summaries),
  skipped: a.skipped + b.skipped,
  fault: a.fault ?? b.fault,
});
