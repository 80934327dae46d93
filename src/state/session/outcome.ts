import type { CommandEndFact } from '../../model/facts.ts';
import type { Outcome } from '../../model/schema/session.ts';
import { inBackground } from './agent-progress.ts';
import { changesOf } from './changes.ts';
import type { SessionContext } from './context.ts';
import { isRewound, isUndone } from './rewinds.ts';
import { backgroundCommandsOf, backgroundStatus } from './tasks.ts';

type CommandEnd = Omit<CommandEndFact, 'kind'>;

const EXITS = { completed: 'ok', failed: 'error', running: null, unfinished: null } as const;

/** The commands that ran tests, changed files, committed or opened a pull request, in a session and its subagents. Oldest first. */
function commandEnds({ facts, abandonedBeforeMs }: SessionContext): CommandEnd[] {
  const ends: CommandEnd[] = [];
  for (const { history } of facts.conversations) {
    for (const end of history.commandEnds) ends.push(end);
    for (const { call, result } of history.working.values()) {
      const { outcome, detail, ms, offset } = result;
      if (outcome === 'denied' || outcome === 'blocked') continue;
      const status = backgroundStatus(facts, { call, result }, abandonedBeforeMs);
      const exit = status ? EXITS[status] : outcome === 'interrupted' || detail?.lacksExit ? null : outcome;
      ends.push({ ms, offset, work: call.work ?? { opensPullRequest: true }, exit, printed: detail ?? {} });
    }
  }
  return ends.sort((a, b) => a.ms - b.ms || a.offset - b.offset);
}

function testsOf({ facts }: SessionContext, ends: CommandEnd[]): Outcome['tests'] {
  const last = ends.findLast(({ work }) => work.tests);
  if (!last?.work.tests) return null;
  const { byPath, undone } = changesOf(facts);
  if (isUndone(undone, last.ms)) return 'outdated';
  for (const { lastMs } of byPath.values()) if (lastMs > last.ms) return 'outdated';
  // A command whose tests have failed may not have got as far as its edits.
  const later = ends.slice(ends.lastIndexOf(last) + (last.exit === 'error' ? 1 : 0));
  if (later.some(({ work }) => work.edits)) return 'outdated';
  return last.exit ? last.work.tests[last.exit] : 'unknown';
}

/** Git names each commit that it makes, also where a later step fails. Of a quiet one only the exit code tells. */
function commitsOf({ work: { commits }, exit, printed }: CommandEnd): number {
  if (!commits) return 0;
  return Math.max((printed.commits?.length ?? 0) - commits.amends, exit === 'ok' ? commits.ifOk : 0);
}

function scheduledPrompts({ facts, abandonedBeforeMs }: SessionContext): number {
  const histories = facts.conversations.map(({ history }) => history);
  const calls = histories.flatMap(({ schedules }) => [...schedules.values()]);
  const deleted = new Set(calls.map(({ call }) => call.effect?.payload.cron_id));
  return calls.filter(({ call, result: { detail } }) => {
    const id = call.effect?.payload.action === 'create' && detail?.cronId;
    if (!id || deleted.has(id) || call.ms < abandonedBeforeMs) return false;
    return !(detail?.firesOnce && histories.some(({ firedSchedules }) => firedSchedules.has(id)));
  }).length;
}

function pendingOf(context: SessionContext): number {
  const { facts, progress, runs, abandonedBeforeMs } = context;
  const agents = [...progress].filter(
    ([subagent, { status }]) => status === 'running' && !subagent.run && inBackground(subagent),
  );
  const workflows = [...runs.values()].filter(({ status }) => status === 'running');
  const commands = backgroundCommandsOf(facts, abandonedBeforeMs);
  return commands.length + agents.length + workflows.length + scheduledPrompts(context);
}

export function outcomeOf(context: SessionContext): Outcome {
  const isOver = context.status === 'idle' || context.status === 'ended';
  const rewound = isRewound(context.facts);
  const turn = isOver && !rewound ? context.facts.mains.at(-1)?.turn : undefined;
  const ends = commandEnds(context);
  const opened = ends.findLast(({ work, printed }) => work.opensPullRequest && printed.pullRequest);
  return {
    asks: turn?.endsAsking ?? false,
    interrupted: turn?.phase === 'interrupted' && turn.lastPrompt !== null,
    rewound,
    tests: testsOf(context, ends),
    commits: ends.reduce((sum, end) => sum + commitsOf(end), 0),
    pull_request: opened?.printed.pullRequest ?? null,
    pending: pendingOf(context),
  };
}
