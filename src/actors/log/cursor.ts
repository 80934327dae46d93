// A cursor is a transcript's number, an offset in it, and a rank among the entries at that offset. The parts have fixed
// widths, so that cursors compare as strings.

const RADIX = 36;
const digits = (value: number, width: number): string =>
  Math.min(value, RADIX ** width - 1)
    .toString(RADIX)
    .padStart(width, '0');

export const cursorAt = (transcript: number, offset: number, rank = 0): string =>
  digits(transcript, 3) + digits(offset, 10) + digits(rank, 3);

/** The place of the nth entry at an offset, and the place just before it, where a turn starts or a rewind stands. */
export const rankOf = (nth: number): number => 2 * nth + 1;
export const rankBefore = (nth: number): number => 2 * nth;

export const transcriptOf = (cursor: string): number => Number.parseInt(cursor.slice(0, 3), RADIX);
export const offsetOf = (cursor: string): number => Number.parseInt(cursor.slice(3, 13), RADIX);

export const placeBefore = (entry: string): string =>
  cursorAt(transcriptOf(entry), offsetOf(entry), Number.parseInt(entry.slice(13), RADIX) - 1);

export const START = cursorAt(0, 0);
export const END = cursorAt(Infinity, Infinity, Infinity);
