import { liveTab } from './live/tab.ts';
import type { CreateTab } from './tab.ts';

/** The tabs, in the order of their number keys. */
export const TAB_LIST: CreateTab[] = [liveTab];
