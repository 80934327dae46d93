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
/** One of the last box's choices. They are in sight even where the box is taller than the pane. */
const choice = (words: string): string => String.raw`\n ?│ [● ] \d\. +(?:${words})${boxEnd(16)}`;

const rule = (shows: ScreenRule['shows'], source: string): ScreenRule => ({
  shows,
  pattern: new RegExp(source),
});

export const screen: ScreenRules = {
  waitingTitle: 'Action Required',
  rules: [
    // The header may cut a command, but the inner frame wraps it.
    rule(
      'permission',
      String.raw`${HEADER}\? (?<tool>Shell)(?:[^\n]*\n│ (?!╭))*[^\n]*\n│ ╭[^\n]*\n(?<call>(?:│ │[^\n]*\n)+)`,
    ),
    rule(
      'permission',
      String.raw`${HEADER}\? (?<tool>Edit|WriteFile) *(?:Writing to )?(?<call>[^\s:…]+(?: [^\s:…│]+)*…?)`,
    ),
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
    // A command that is silent for a while gets the second text and the waiting title, whether it reads input or not.
    rule(
      'busy',
      String.raw`(?:\(esc\s+to\s+cancel,|! Shell awaiting input)[^\n]{0,400}(?:\n [^\n]*)?${COMPOSER}`,
    ),
    // Below a box the hint stands alone too while the user types into a running command.
    rule('idle', String.raw`[^╯]\n +\? for shortcuts${COMPOSER}`),
  ],
};
