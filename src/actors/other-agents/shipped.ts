import type { PanePattern } from '../../status/evidence.ts';

/** An agent that is known by its process and its pane alone. */
export interface AgentEntry {
  name: string;
  /** The names of its program or script, without a folder. */
  programs: string[];
  /** The more urgent come first. */
  patterns: PanePattern[];
}

/** Programs whose names mean nothing else. Only one whose real screen has been seen gets patterns. */
const NAMES = ['agy', 'aider', 'auggie', 'cursor-agent', 'droid', 'kilocode', 'kiro-cli', 'openhands'];

// Qwen Code 0.15 shows either a prompt's box with a note below it, or its input field between two rules.
const BOX_END = String.raw`(?:\n +│.*)*\n +╰─+╯\n.*Waiting for user\s+confirmation.*(?![^])`;
const INPUT_FIELD = String.raw`\n─.*\n[>!*].*(?:\n .*)*\n─+(?:\n .*)*(?![^])`;
const QWEN: [PanePattern['shows'], string][] = [
  ['waiting', String.raw`│ \? +(?<tool>Shell) .*\n(?<call>(?: +│.*\n)+?) +│ Allow execution of.*${BOX_END}`],
  ['waiting', String.raw`│ \? +(?<tool>\w+) (?:Writing to )?(?<call>[^←│\n]+).*${BOX_END}`],
  ['waiting', String.raw`Waiting for user\s+confirmation.*(?![^])`],
  ['busy', String.raw`esc to cancel\)${INPUT_FIELD}`],
  ['idle', INPUT_FIELD],
];

export const SHIPPED: AgentEntry[] = [
  ...NAMES.map((name) => ({ name, programs: [name], patterns: [] })),
  {
    name: 'qwen',
    programs: ['qwen'],
    patterns: QWEN.map(([shows, source]) => ({ shows, source, place: 'the entry for qwen' })),
  },
];
