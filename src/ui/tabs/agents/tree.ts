import { baseName, formatWhen, plural } from '../../format.ts';
import {
  drivesTerminal,
  isRunning,
  mainOf,
  type Member,
  memberKey,
  byParent,
  byRecency,
  callSign,
  roleOf,
  sessionsByUrgency,
  sessionTitle,
  subagentsOf,
} from '../../model/agents.ts';
import { groupBy } from '../../model/group.ts';
import { sumUsage } from '../../model/usage.ts';
import type { SessionEntry, View } from '../../model/view.ts';
import { joined, type Line, look, span, spread } from '../../paint/line.ts';
import { memberSubject, plainSubject } from '../../widgets/subjects.ts';
import { memberSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { type TreeNode, TreePanel } from '../../widgets/tree.ts';

export interface Project {
  project: string | null;
  entries: SessionEntry[];
}

/** With `earlier`, it is the node that holds that many of a session's older subagents. */
export type Branch = Project | (Member & { earlier?: number });

/** So many of a session's ended subagents stay in view, so that they do not push other sessions out of it. */
const ENDED_IN_VIEW = 5;

export const isProject = (branch: Branch): branch is Project => 'entries' in branch;

function sessionNode(entry: SessionEntry): TreeNode<Branch> {
  const families = byParent(subagentsOf(entry).sort((a, b) => byRecency(a.agent, b.agent)));
  const nodeOf = (member: Member): TreeNode<Branch> => ({
    key: memberKey(member),
    value: member,
    children: families.get(member.agentId)?.map(nodeOf),
  });
  const { children = [], ...node } = nodeOf(mainOf(entry));
  const inView = (families.get(null) ?? []).filter(({ agent }) => isRunning(agent)).length + ENDED_IN_VIEW;
  if (children.length > inView + 1) {
    const earlier = children.splice(inView);
    const value = { ...mainOf(entry), earlier: earlier.length };
    children.push({ key: `${node.key} earlier`, value, children: earlier, closed: true });
  }
  return { ...node, children, closed: entry.session.status === 'ended' };
}

const roots = (view: View): TreeNode<Branch>[] =>
  [...groupBy(sessionsByUrgency(view), ({ session }) => session.project)].map(([project, entries]) => ({
    key: `project ${project}`,
    value: { project, entries },
    children: entries.map(sessionNode),
  }));

function draw(branch: Branch, view: View, width: number, selected: boolean): Line[] {
  if (isProject(branch)) {
    return [spread(look.strong(baseName(branch.project)), look.dim(`${branch.entries.length}`), width)];
  }
  if (branch.earlier) return [[look.dim(`${branch.earlier} earlier`)]];
  const { session, agent } = branch;
  const over = agent ? !isRunning(agent) : session.status === 'ended';
  const { name, task } = agent ? callSign(agent) : { name: sessionTitle(branch), task: null };
  const about = agent
    ? [roleOf(view, agent), task].filter(Boolean).join(' · ')
    : over && session.last_record_at && `· ${formatWhen(session.last_record_at, view.nowMs)}`;
  const errors = (agent ?? session).tool_outcomes.error;
  const marks = joined(
    [drivesTerminal(view, branch) && SYMBOL.terminal, errors > 0 && look.error(`${errors}✗`)],
    ' ',
  );
  const text =
    agent?.status === 'failed' ? look.alarm(name) : span(name, over ? { fg: 'dim' } : { bold: !!agent });
  return [spread([memberSymbol(branch, selected), text, about && look.dim(` ${about}`)], marks, width)];
}

export const createTree = (): TreePanel<Branch> =>
  new TreePanel({
    title: 'SESSIONS',
    sources: ['sessions', 'transcripts'],
    leads: true,
    roots,
    draw,
    tint: ({ value }) => !isProject(value) && value.agent?.status === 'failed' && 'errorTint',
    empty: () => ['Projects, their Claude Code sessions and their subagents appear here.'],
    subject(branch) {
      if (!isProject(branch)) return memberSubject(branch);
      const { project, entries } = branch;
      const usage = sumUsage(entries.map(({ session }) => session.usage));
      return plainSubject(plural(entries.length, 'session'), { project, usage }, project);
    },
  });
