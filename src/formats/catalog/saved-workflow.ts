import type { SavedWorkflow } from '../../state/schema/catalog.ts';
import { metaOf } from '../claude/workflow-script.ts';
import { phaseTitles } from '../claude/workflow.ts';
import { summary } from '../text.ts';
import { prose } from './prose.ts';

export type WorkflowFile = Pick<SavedWorkflow, 'description' | 'when_to_use' | 'phases'> & {
  name: string | null;
};

export function parseSavedWorkflow(script: string): WorkflowFile {
  const { name, description, whenToUse, phases } = metaOf(script);
  return {
    name: summary(name),
    description: prose(description),
    when_to_use: prose(whenToUse),
    phases: phaseTitles(phases),
  };
}
