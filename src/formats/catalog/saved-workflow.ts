import type { SavedWorkflow } from '../../state/schema/catalog.ts';
import { parseRunScript } from '../claude/workflow-script.ts';

export type WorkflowFile = Pick<SavedWorkflow, 'description' | 'phases'> & { name: string | null };

export function parseSavedWorkflow(script: string): WorkflowFile {
  const { name, description, phases } = parseRunScript(script);
  return { name, description, phases };
}
