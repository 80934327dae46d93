import type { ScreenRule, ScreenRules } from '../../status/screen.ts';

// Codex draws a prompt in place of its input box: a heading, numbered choices, and a last line of keys. A reply that
// quotes one has the box below it. Every repeat here takes whole lines and has a limit or a line that ends it, so that
// a garbled screen is as quick to read as a clean one.

const { raw } = String;

const HEADING = raw` {2}(?:Would you like to |Do you want to |Field \d|Question \d|Implement this plan)`;
/** A line that starts no other prompt, so that only the last heading on the screen counts. */
const LINE = raw`(?!${HEADING}).*\n`;
const CHOICES = raw` {0,2}[› ] 1\. .*\n(?:${LINE}){0,40}?`;
/** In a narrow pane the keys take two lines. */
const keys = (words: string): string => raw` {2}(?:${words}).*(?:\n {2}[a-z].*)?(?![^])`;
const CONFIRM = keys('Press enter to confirm');
const SUBMIT = keys('(?:tab to add notes \\| )?enter to submit|tab (?:to|or) ');
/** The lines up to the first choice. A command that is too long for the pane ends in a note of its length. */
const CALL = raw`(?<call>.*(?:\n(?!${HEADING}| {2}\[… |[› ] 1\. Yes).*)*)\n(?: {2}\[… .*\n)?`;
const PATH = raw`(?<call>.*(?:\n(?! {2}Destination:|[› ] 1\. ).*){0,4})\n`;
const upTo = (label: string): string => raw`(?:(?! {2}${label})${LINE})* {2}${label}`;
const ASKS = raw`(?:(?! {0,2}[› ] 1\. )${LINE})*`;
const RULE = '─{20}─*';

const rule = (shows: ScreenRule['shows'], ...parts: string[]): ScreenRule => ({
  shows,
  pattern: new RegExp(`^${parts.join('')}`, 'm'),
});

export const screen: ScreenRules = {
  waitingTitle: 'Action Required',
  rules: [
    // The box is there during a turn too, and the line that says so goes while a reply is drawn. The records tell which.
    rule('input', raw`${RULE}\n[›!].*\n(?: .*\n){0,40}${RULE}(?:\n .*){0,4}(?![^])`),
    rule('permission', raw` {2}Would you like to run.*\n`, upTo(raw`\$ `), CALL, CHOICES, CONFIRM),
    rule(
      'permission',
      raw` {2}Would you like to make.*\n`,
      upTo('Destination:'),
      PATH,
      ASKS,
      CHOICES,
      CONFIRM,
    ),
    // An MCP tool, and then whatever else asks with the same keys, or has had its heading pushed off a low pane.
    rule('permission', raw` {2}Field \d.*\n {2}Allow .*\n`, ASKS, CHOICES, SUBMIT),
    rule('permission', raw`[› ] 1\. Yes, .*\n(?:${LINE}){0,40}?`, CONFIRM),
    rule('question', raw` {2}(?:Question|Field) \d.*\n(?:${LINE})*?`, SUBMIT),
    rule('plan', raw` {2}Implement this plan\?\n`, CHOICES, keys('enter select|Press enter to confirm')),
    // Those that hold a start up. A menu that the user has opened, such as /model, stops no work.
    rule(
      'dialog',
      raw` {2}(?:Trust this folder\?|Hooks need review).*\n(?:${LINE}){1,30}?`,
      keys('enter |Press enter'),
    ),
    rule('dialog', CHOICES, keys('enter continue|Press enter to continue')),
  ],
};
