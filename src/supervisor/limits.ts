export interface Limits {
  /** Crashes allowed within `budgetWindowMs`; one more and the child is degraded. */
  budget: number;
  budgetWindowMs: number;
  /** The wait after a first crash. It doubles with each further crash in the window. */
  backoffMs: number;
  degradedRetryMs: number;
  startMs: number;
  shutdownMs: number;
  lingerMs: number;
  /**
   * The limit of V8's young heap. Unlike other heap limits, it cannot abort the process. Without it,
   * `npm run soak -- polls` ends with 11 MB more RSS.
   */
  youngHeapMb: number;
  pingEveryMs: number;
  /** Unanswered ping periods before a worker counts as hung. Counted, not timed, so sleep cannot trip it. */
  hungAfterPings: number;
  /** A hang takes too long to count against `budget`. After this many, each within `hangWindowMs` of its start, the child is degraded. */
  maxHangs: number;
  hangWindowMs: number;
}

export const DEFAULT_LIMITS: Limits = {
  budget: 5,
  budgetWindowMs: 60_000,
  backoffMs: 25,
  degradedRetryMs: 30_000,
  startMs: 20_000,
  shutdownMs: 100,
  lingerMs: 3000,
  youngHeapMb: 3,
  pingEveryMs: 3000,
  hungAfterPings: 4,
  maxHangs: 3,
  hangWindowMs: 600_000,
};
