import type { ScreenRules } from '../../status/screen.ts';

// A prompt takes the place of the input box: every line from its heading to the end of the screen has the bar at its
// left. The same words in a reply or in a command's output have the input box below them.
const BARRED = String.raw` {2}┃.*\n`;
const endsWithin = (lines: number): string => String.raw`.*(?:\n {2}┃.*){0,${lines}}$`;
const CHOICES = String.raw` {2}┃ +Allow once +(?:Allow always|Always allow)${endsWithin(3)}`;
const HEADING = String.raw`\n {2}┃ +△ Permission required.*\n`;

const approval = (call: string): RegExp => new RegExp(`${HEADING}${call}(?:${BARRED}){0,200}?${CHOICES}`);

export const screen: ScreenRules = {
  sessionTitle: /^(?:OC \| (?<name>.+)|OpenCode)$/,
  // In a pane of over 120 columns, the last 40 are the sidebar.
  aside: / {3}(?=\S.{0,39}$)(?<=.{79}).*/,
  rules: [
    {
      shows: 'permission',
      pattern: approval(
        String.raw`(?: {2}┃ +# .*\n)? {2}┃\n {2}┃ +\$ (?<call>.*(?:\n {2}┃ .*){0,40})\n {2}┃\n`,
      ),
    },
    {
      shows: 'permission',
      pattern: approval(
        String.raw`(?: {2}┃\n)? {2}┃ +(?:→ (?:Edit|Read)|% WebFetch) (?<call>.*(?:\n {2}┃ .*){0,4})\n {2}┃\n`,
      ),
    },
    { shows: 'permission', pattern: new RegExp(`\n${CHOICES}`) },
    {
      shows: 'permission',
      pattern: new RegExp(String.raw`\n {2}┃ +△ (?:Always allow|Reject permission)${endsWithin(40)}`),
    },
    { shows: 'question', pattern: new RegExp(String.raw`\n {2}┃ [^\n]{0,80} dismiss${endsWithin(3)}`) },
    { shows: 'busy', pattern: /\n {2}╹▀.*\n {3}[■⬝]{8} .*(?:\n.*){0,2}$/ },
  ],
};
