import type { ScreenRule, ScreenRules } from '../../status/screen.ts';

// Only the client draws in a pane's first column: it indents a reply and frames a command's output. It takes a prompt's
// box away once that is answered. Every repeat below is bounded or ends at a box's edge, so a garbled screen is quick.

/** The line across the pane, and the input field and footer below it. */
const COMPOSER = String.raw`\n─+(?:\n(?![╭│╰✦])[^\n]*){0,16}$`;
/** The rest of a box. The composer stays below a prompt only with `ui.collapseDrawerDuringApproval: false`. */
const boxEnd = (maxLines: number): string =>
  String.raw`[^\n]*(?:\n ?│[^\n]*){0,${maxLines}}\n ?╰─+╯(?:$|(?:\n +\? for shortcuts)?${COMPOSER})`;
/** The first line of the last box. */
const HEADER = String.raw`(?:^|\n)╭─+╮(?=${boxEnd(500)})\n│ `;
/** A path in a header, which may be cut. */
const PATH = String.raw`(?<call>[^\s:…]+(?: [^\s:…│]+)*…?)`;
/** One of the last box's choices. They are in sight even where the box is taller than the pane. */
const choice = (words: string): string => String.raw`\n ?│ [● ] \d\. +(?:${words})${boxEnd(16)}`;

const rule = (shows: ScreenRule['shows'], source: string, tool?: string): ScreenRule => ({
  shows,
  tool,
  pattern: new RegExp(source),
});

export const screen: ScreenRules = {
  waitingTitle: 'Action Required',
  // The scroll bar of `ui.useAlternateBuffer`.
  aside: /(?<=[ │╮╯])[█▀▄]$/,
  rules: [
    // The header may cut a command, but the inner frame wraps it. A tall one has its start hidden there too.
    rule(
      'permission',
      String.raw`${HEADER}\? Shell(?:[^\n]*\n│ (?!╭))*[^\n]*\n│ ╭[^\n]*\n(?!│ │ \.\.\. )(?<call>(?:│ │[^\n]*\n)+)`,
      'run_shell_command',
    ),
    rule('permission', String.raw`${HEADER}\? Edit *${PATH}`, 'replace'),
    rule('permission', String.raw`${HEADER}\? WriteFile *Writing to ${PATH}`, 'write_file'),
    rule('question', `${HEADER}Answer Questions`),
    rule('plan', `${HEADER}Ready to start implementation`),
    rule('plan', choice('Yes, automatically accept')),
    rule('permission', choice('Allow once')),
    rule(
      'dialog',
      choice(
        'Keep trying|Switch to |Trust folder|Keep loop detection|Verify your account|Use Gemini API Key',
      ),
    ),
    // Any command that falls silent is said to await input, and gets the waiting title. One that has asked something does.
    rule(
      'dialog',
      String.raw`(?:\?|[yY]\/[nN][\])]:?|\(y\)|[pP]ass(?:word|phrase)[^\n:]{0,100}:) +│(?:\n│ +│)*\n╰─+╯\n ! Shell awaiting input[^\n]*${COMPOSER}`,
    ),
    rule(
      'busy',
      String.raw`(?:\(esc\s+to\s+cancel,|! Shell awaiting input)[^\n]{0,400}(?:\n [^\n]*)?${COMPOSER}`,
    ),
    // Below a box the hint stands alone too while the user types into a running command.
    rule('idle', String.raw`[^╯]\n +\? for shortcuts${COMPOSER}`),
  ],
};
