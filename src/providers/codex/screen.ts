import type { ScreenRules } from '../../status/screen.ts';

export const screen: ScreenRules = {
  waitingTitle: 'Action Required',
  rules: [
    {
      shows: 'permission',
      pattern:
        /^ {2}\$ (?<call>.*(?:\n {2}.*)*?)\n[› ] 1\. Yes, proceed(?:.*\n){1,16} {2}Press enter to confirm.*(?:\n.*)?(?![^])/m,
    },
  ],
};
