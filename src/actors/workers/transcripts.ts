import { parseAgentMeta, parseModelCalls, parseTitle } from '../../formats/claude/side-files.ts';
import { transcriptFacts } from '../../formats/claude/transcript.ts';
import { readerOf } from '../reader/reader.ts';
import { runSource } from '../source.ts';

runSource(
  readerOf({
    line: transcriptFacts,
    documents: { agent_meta: parseAgentMeta, title: parseTitle, model_calls: parseModelCalls },
  }),
);
