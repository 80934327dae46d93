import { parseRunScript } from '../../formats/claude/workflow-script.ts';
import { journalFacts, parseRunSummary } from '../../formats/claude/workflow.ts';
import { readerOf } from '../reader/reader.ts';
import { runSource } from '../source.ts';

runSource(
  readerOf({
    line: journalFacts,
    documents: {
      run_summary: parseRunSummary,
      run_script: parseRunScript,
    },
  }),
);
