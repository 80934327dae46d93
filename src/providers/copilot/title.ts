import { parseYaml } from '../../formats/catalog/front-matter.ts';
import { BadRecord } from '../../formats/json.ts';
import { summary } from '../../formats/text.ts';
import { textStore } from '../text-store.ts';

const MAX_WORKSPACE_BYTES = 2 ** 20;

/** Until the user renames a session, its `name` is the first prompt, which has to stay out of the state. */
export const title = textStore((text) => {
  if (!/^user_named: *true\b/m.test(text)) return { kind: 'title', text: null };
  const workspace = parseYaml(text);
  if (!workspace) throw new BadRecord('not valid YAML');
  return { kind: 'title', text: summary(workspace.name) };
}, MAX_WORKSPACE_BYTES);
