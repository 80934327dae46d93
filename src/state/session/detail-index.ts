import type { InLog, Task, ToolKind } from '../../model/facts.ts';
import type { FileOrigin } from '../../model/files.ts';
import type { CommitAttempt } from '../../model/readings.ts';
import type { CallState } from '../../model/schema/session.ts';
import { changesOf, newestFirst } from './changes.ts';
import type { SessionContext } from './context.ts';
import { commitAttemptsOf, foldersOf } from './git-watch.ts';
import { isRewound } from './rewinds.ts';
import { type BackgroundCommand, backgroundCommandsOf, tasksOf } from './tasks.ts';

const MAX_CHANGED_FILES = 200;

/** A whole line of a transcript. */
export interface RecordRef {
  path: string;
  offset: number;
}

export interface PromptRef extends InLog {
  file: FileOrigin;
}

/** What the command that resumes a session is made from. */
export interface Resumable {
  session: string;
  provider: string | null;
  /** As it is named on disk. */
  folder: string | null;
  transcript: string | null;
  /** For a session that still runs, these take the place of the product's usual command. */
  attachArgs?: string[];
}

/** Where a session's detail lies, so that it can be read without a search, however long the transcript is. */
export interface DetailIndex extends Resumable {
  project: string | null;
  hasEnded: boolean;
  /** Where to look for its worktree. */
  folders: string[];
  commitAttempts: CommitAttempt[];
  /** The open calls, the asking one first. One that only a hook has told of has no id and no record. */
  calls: {
    id: string;
    tool: string;
    toolKind: ToolKind;
    target: string | null;
    agentId: string | null;
    state: CallState;
    ms: number;
    record: RecordRef | null;
  }[];
  lastPrompt: PromptRef | null;
  lastReply: (RecordRef & { ms: number; endsAsking: boolean }) | null;
  tasks: Pick<Task, 'subject' | 'status'>[];
  taskProblems: string[];
  /** Newest first. */
  changedFiles: { path: string; added: number | null; removed: number | null }[];
  background: BackgroundCommand[];
}

export function detailIndexOf(context: SessionContext): DetailIndex {
  const { facts, project, folder, openCalls, status, abandonedBeforeMs } = context;
  const main = facts.mains.at(-1);
  const transcript = main?.file.provider ? main.file.path : null;
  const reply = isRewound(facts) ? null : main?.turn.lastReply;
  const prompt = main?.turn.lastPrompt;
  const { tasks, problems } = tasksOf(facts);
  return {
    session: facts.found.id,
    provider: facts.provider,
    project,
    folder,
    hasEnded: status === 'ended',
    folders: foldersOf(context),
    commitAttempts: commitAttemptsOf(context),
    transcript,
    calls: openCalls.map(({ call, conversation, tool, target, agentId, state, ms }) => {
      const record =
        call && conversation?.file.provider ? { path: conversation.file.path, offset: call.offset } : null;
      return {
        id: call?.id ?? '',
        tool,
        toolKind: call?.toolKind ?? 'other',
        target,
        agentId,
        state,
        ms,
        record,
      };
    }),
    lastPrompt:
      main && transcript && prompt ? { file: main.file, offset: prompt.offset, ms: prompt.ms } : null,
    lastReply:
      main && transcript && reply
        ? { path: transcript, offset: reply.offset, ms: reply.ms, endsAsking: main.turn.endsAsking }
        : null,
    tasks,
    taskProblems: problems,
    changedFiles: newestFirst(changesOf(facts))
      .slice(0, MAX_CHANGED_FILES)
      .map(({ path, added, removed }) => ({ path, added, removed })),
    background: backgroundCommandsOf(facts, abandonedBeforeMs),
  };
}
