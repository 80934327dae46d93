import { groupBy } from '../../../model/collections.ts';
import { formatWhen, plural } from '../../format.ts';
import {
  drivesTerminal,
  isRunning,
  mainOf,
  type AgentEntry,
  agentKey,
  byParent,
  byRecency,
  displayName,
  roleOf,
  sessionsByUrgency,
  sessionTitle,
  taskOf,
  subagentsOf,
} from '../../model/agents.ts';
import { projectOf, shortBranch, worktreeBranch, nameOfProject } from '../../model/projects.ts';
import { sumUsage } from '../../model/usage.ts';
import type { SessionEntry, View } from '../../model/view.ts';
import { joined, type Line, look, span, spread } from '../../paint/line.ts';
import { agentInfo, jsonInfo } from '../../widgets/row-info.ts';
import { agentSymbol, SYMBOL } from '../../widgets/symbols.ts';
import { type TreeNode, TreePanel } from '../../widgets/tree.ts';

export interface Project {
  project: string | null;
  entries: SessionEntry[];
}

/** With `earlier`, it is the node that holds that many of a session's older subagents. */
export type TreeItem = Project | (AgentEntry & { earlier?: number });

/** A session shows this many ended subagents. Older ones are folded, to leave room for other sessions. */
const ENDED_IN_VIEW = 5;

export const isProject = (item: TreeItem): item is Project => 'entries' in item;

function sessionNode(entry: SessionEntry): TreeNode<TreeItem> {
  const byParentId = byParent(subagentsOf(entry).sort((a, b) => byRecency(a.agent, b.agent)));
  const nodeOf = (agentEntry: AgentEntry): TreeNode<TreeItem> => ({
    key: agentKey(agentEntry),
    value: agentEntry,
    children: byParentId.get(agentEntry.agentId)?.map(nodeOf),
  });
  const { children = [], ...node } = nodeOf(mainOf(entry));
  const inView = (byParentId.get(null) ?? []).filter(({ agent }) => isRunning(agent)).length + ENDED_IN_VIEW;
  if (children.length > inView + 1) {
    const earlier = children.splice(inView);
    const value = { ...mainOf(entry), earlier: earlier.length };
    children.push({ key: `${node.key} earlier`, value, children: earlier, closed: true });
  }
  return { ...node, children, closed: entry.session.status === 'ended' };
}

const roots = (view: View): TreeNode<TreeItem>[] =>
  [...groupBy(sessionsByUrgency(view), ({ session }) => projectOf(session))].map(([project, entries]) => ({
    key: `project ${project}`,
    value: { project, entries },
    children: entries.map(sessionNode),
  }));

function draw(item: TreeItem, view: View, width: number, selected: boolean): Line[] {
  if (isProject(item)) {
    return [spread(look.strong(nameOfProject(item.project)), look.dim(`${item.entries.length}`), width)];
  }
  if (item.earlier) return [[look.dim(`${item.earlier} earlier`)]];
  const { session, agent } = item;
  const over = agent ? !isRunning(agent) : session.status === 'ended';
  const { name, task } = agent
    ? displayName(agent, taskOf(item, view))
    : { name: sessionTitle(item, view), task: null };
  const about = agent
    ? [roleOf(view, agent), task].filter(Boolean).join(' · ')
    : over && session.last_record_at && `· ${formatWhen(session.last_record_at, view.nowMs)}`;
  const errors = (agent ?? session).tool_outcomes.error;
  const marks = joined(
    [drivesTerminal(view, item) && SYMBOL.terminal, errors > 0 && look.error(`${errors}✗`)],
    ' ',
  );
  const text =
    agent?.status === 'failed' ? look.alarm(name) : span(name, over ? { fg: 'dim' } : { bold: !!agent });
  const branch = !agent && worktreeBranch(view, session);
  const where = branch && [' ', SYMBOL.worktree, look.info(shortBranch(branch))];
  return [spread([agentSymbol(item, selected), text, where, about && look.dim(` ${about}`)], marks, width)];
}

export const createTree = (): TreePanel<TreeItem> =>
  new TreePanel({
    title: 'SESSIONS',
    sources: ['sessions', 'transcripts'],
    keepsSelection: true,
    roots,
    draw,
    tint: ({ value }) => !isProject(value) && value.agent?.status === 'failed' && 'errorTint',
    empty: () => ['Projects, their sessions and their subagents appear here.'],
    rowInfo(item) {
      if (!isProject(item)) return agentInfo(item);
      const { project, entries } = item;
      const usage = sumUsage(entries.map(({ session }) => session.usage));
      return jsonInfo(plural(entries.length, 'session'), { project, usage }, project);
    },
  });
