import type { Context } from './schema/session.ts';

/** How full a context is, reckoned as its client does, so that the two screens agree. */
export const contextShare = ({ tokens, window, baseline = 0 }: Context): number | null =>
  tokens === null || !window || window <= baseline
    ? null
    : Math.max(0, tokens - baseline) / (window - baseline);
