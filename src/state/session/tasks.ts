import type { Task } from '../../model/facts.ts';
import { compareText } from '../../model/files.ts';
import type { RunStatus, Session } from '../../model/schema/session.ts';
import type { CallRecords } from './call-history.ts';
import type { SessionFacts } from './session-facts.ts';

/** A session's task list: from its task files, or else from the last call that set the whole list. */
export function tasksOf(facts: SessionFacts): { tasks: Task[]; problems: string[] } {
  const files = facts.documents
    .filter(({ file }) => file.kind === 'task')
    .sort(({ file: a }, { file: b }) => a.path.length - b.path.length || compareText(a.path, b.path));
  const tasks = files.flatMap(({ document }) => (document.kind === 'task' && document.task) || []);
  const problems = files.flatMap(({ file, document }) =>
    document.kind === 'broken' ? `${file.path.split('/').at(-1)}: ${document.cause}` : [],
  );
  return {
    tasks: files.length > 0 ? tasks : (facts.mains.at(-1)?.history.lastTaskList?.tasks ?? []),
    problems,
  };
}

export function taskProgress(tasks: Task[]): Session['tasks'] {
  if (tasks.length === 0) return null;
  const done = tasks.filter(({ status }) => status === 'completed').length;
  return {
    done,
    total: tasks.length,
    current: tasks.find(({ status }) => status === 'in_progress')?.subject ?? null,
  };
}

export interface BackgroundCommand {
  id: string;
  callId: string;
  command: string | null;
  ms: number;
}

/** What became of a call's command, if that went on in the background. */
export function backgroundStatus(
  facts: SessionFacts,
  { call, result }: Pick<CallRecords, 'call' | 'result'>,
  abandonedBeforeMs: number,
): RunStatus | null {
  const id = result?.detail?.backgroundId;
  if (!call || !id) return null;
  const end = facts.taskEnds.lastOfTask(id);
  if (end) return end.status;
  const wasStopped = facts.conversations.some(({ history }) => history.stoppedTasks.has(id));
  return wasStopped || call.ms < abandonedBeforeMs ? 'unfinished' : 'running';
}

/** The commands that were left to run in the background, and have not been reported as ended or stopped. */
export function backgroundCommandsOf(facts: SessionFacts, abandonedBeforeMs: number): BackgroundCommand[] {
  const commands: BackgroundCommand[] = [];
  for (const { history } of facts.conversations) {
    for (const { call, result } of history.notable.values()) {
      const id = result?.detail?.backgroundId;
      if (!call || !id || backgroundStatus(facts, { call, result }, abandonedBeforeMs) !== 'running')
        continue;
      commands.push({ id, callId: call.id, command: call.target, ms: call.ms });
    }
  }
  return commands.sort((a, b) => a.ms - b.ms || compareText(a.id, b.id));
}
