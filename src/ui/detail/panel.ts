import { formatModel } from '../format.ts';
import { type AgentEntry, agentKey, displayName, sessionTitle, taskOf } from '../model/agents.ts';
import { projectName } from '../model/projects.ts';
import type { View } from '../model/view.ts';
import type { AppApi } from '../page.ts';
import type { Heading } from '../paint/borders.ts';
import { dotted, look } from '../paint/line.ts';
import { TextPanel } from '../widgets/text-panel.ts';
import { detailsOf } from './cache.ts';
import { explanation } from './layout.ts';

/** Explains the selected session or subagent, with no key pressed. Its heading says which one that is. */
export class SelectionPanel extends TextPanel {
  constructor(
    app: AppApi,
    private readonly selected: (view: View) => AgentEntry | undefined,
  ) {
    super({
      title: 'SELECTION',
      empty: 'The selected session explains itself here.',
      contentKey(view) {
        const entry = selected(view);
        return entry && `${agentKey(entry)} ${entry.session.attention?.since}`;
      },
      lines(view, { width }) {
        const entry = selected(view);
        return entry ? explanation(entry, detailsOf(app).get(view, entry), { width, nowMs: view.nowMs }) : [];
      },
    });
  }

  override heading(view: View): Heading {
    const entry = this.selected(view);
    const heading = super.heading(view);
    if (!entry) return heading;
    const { session, agent } = entry;
    const { model } = agent ?? session;
    const facts = [projectName(session), session.branch, model && formatModel(model), session.pane?.name];
    return {
      ...heading,
      title: agent ? (taskOf(entry, view) ?? displayName(agent).name) : sessionTitle(entry, view),
      badge: dotted(...facts.map((fact) => fact && look.dim(fact))),
    };
  }
}
