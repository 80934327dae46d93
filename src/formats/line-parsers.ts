import type { LogKind } from '../state/files.ts';
import { busFacts } from './bus/line.ts';
import { transcriptFacts } from './claude/transcript.ts';
import { journalFacts } from './claude/workflow.ts';
import type { LineParser } from './logs.ts';

export const LINE_PARSERS: Record<LogKind, LineParser> = {
  transcript: transcriptFacts,
  journal: journalFacts,
  bus: busFacts,
};
