import { summary } from '../text.ts';

const MAX_PROSE_CHARS = 600;
export const MAX_TRIGGERS = 8;

/** A description, as long as a detail pane has room for. */
export const prose = (value: unknown): string | null => summary(value, MAX_PROSE_CHARS);
