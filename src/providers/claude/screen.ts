import type { ScreenRule, ScreenRules } from '../../status/screen.ts';

// A prompt takes the place of the input box. It begins with a rule across the pane, and ends the screen with its keys.
// Nothing of a reply starts in the first column, so a reply cannot draw that rule.

const LINES = '(?: .*\\n)';
const DASHES = '╌+\\n';
const KEYS = ' .*esc\\s+to\\s+cancel(?![^])';

function prompt(shows: ScreenRule['shows'], body: string, tool?: string): ScreenRule {
  return { shows, tool, pattern: new RegExp(`^[─▔]{8}.*\\n${body}${LINES}*?${KEYS}`, 'm') };
}

/** The path is above the diff. */
const file = (heading: string, tool: string): ScreenRule =>
  prompt('permission', ` (?:${heading}).*\\n(?<call>${LINES}+)${DASHES}${LINES}*${DASHES}`, tool);

/** What is asked about stands between two dashed rules. */
const framed = (heading: string, content: string, tool?: string): ScreenRule =>
  prompt('permission', ` ${heading}.*\\n${LINES}*${DASHES}${content}${DASHES}`, tool);

export const screen: ScreenRules = {
  rules: [
    framed('Bash command', `(?<call>${LINES}+)`, 'Bash'),
    file('Edit file', 'Edit'),
    file('Create file|Overwrite file', 'Write'),
    framed('Read file', `[ │]+Read\\((?<call>.*(?:\\n .*)*?)\\)\\n`, 'Read'),
    framed('Fetch', `[ │]+url:(?<call>.*\\n${LINES}*?)[ │]+prompt:.*\\n${LINES}*`, 'WebFetch'),
    framed('Tool use.*\\n (?<tool>[^:\\n]+) Tool:', `[ │]+\\w+:(?<call>.*)\\n${LINES}*`),
    prompt('question', ` +Ask .*\\n(?<call>(?: +│.*\\n)+)(?! +│)`, 'AskUserQuestion'),
    prompt('plan', ` +Ready to code\\?\\n`),
    prompt('dialog', ` +Trust this (?:folder|directory|repository).*\\n`),
    { shows: 'dialog', pattern: /enter to resume[^─]{0,300}esc\s+to\s+close$/ },
  ],
};
