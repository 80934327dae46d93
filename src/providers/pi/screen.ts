import type { ScreenRules } from '../../status/screen.ts';

// An extension's dialog takes the place of the editor, between two rules. Below them is only the footer.
const LINE = String.raw`(?!─).*\n`;
const FOOTER = String.raw`─+(?:\n(?!─).*){0,6}$`;
const KEYS = String.raw` .*\b(?:select|submit) .*\bcancel\b.*\n`;
/** A title, what is asked about, and perhaps a closing question. */
const SUBJECT = String.raw`\n─+\n${LINE}(?:(?<call>.*(?:\n(?!─).*){0,40}?)\n(?: .*\?\n)?)??`;
/** In the rule above the editor: for a turn, and for a compaction or a branch's summary. */
const SPINNER = String.raw`── \S (?:Working|.* to cancel\)).*`;
/** The end of the box of a `!command`, and the editor's rule. */
const OWN_COMMAND = String.raw` \S Running\.\.\. \(.* to cancel\)\n─+\n─+`;

export const screen: ScreenRules = {
  rules: [
    {
      shows: 'permission',
      pattern: new RegExp(String.raw`${SUBJECT} [→ ] Yes\n [→ ] No\n${KEYS}${FOOTER}`),
    },
    { shows: 'dialog', pattern: new RegExp(String.raw`\n${KEYS}${FOOTER}`) },
    {
      shows: 'busy',
      pattern: new RegExp(String.raw`\n(?:${SPINNER}|${OWN_COMMAND})\n(?:${LINE}){0,40}${FOOTER}`),
    },
  ],
};
