/** A difference of less than this is taken for none, so that two measurements of one clock give the same times. */
export const CLOCK_SLACK_MS = 1500;

export interface ClockSample {
  /** The host's time less ours, halfway through the round trip. */
  aheadMs: number;
  roundTripMs: number;
}

/** How far a host's clock is ahead, in whole seconds. What was known stays unless the best sample rules it out. */
export function clockAheadMs(knownMs: number, samples: ClockSample[]): number {
  const best = samples.reduce((a, b) => (b.roundTripMs < a.roundTripMs ? b : a));
  const fits = (ms: number): boolean => Math.abs(best.aheadMs - ms) <= CLOCK_SLACK_MS + best.roundTripMs / 2;
  return [knownMs, 0].find(fits) ?? Math.round(best.aheadMs / 1000) * 1000;
}
