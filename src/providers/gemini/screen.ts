import type { ScreenRules } from '../../status/screen.ts';

export const screen: ScreenRules = { waitingTitle: 'Action Required', rules: [] };
