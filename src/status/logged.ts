import type { CallFact } from '../model/facts.ts';
import type { Conversation } from '../state/session/conversation.ts';
import { unquoted } from './commands.ts';
import type { Ask, Evidence } from './evidence.ts';

/** A client may log a prompt this long before it records the start of the call that asks. */
const LOGGED_EARLY_MS = 2000;

interface Open {
  call: CallFact;
  conversation: Conversation;
}

function mayBeAbout({ ms, tools, about }: Ask, { call, conversation }: Open): boolean {
  if (call.onceAllowed === 'is recorded' && conversation.calls.get(call.id)?.start) return false;
  if (tools ? !tools.includes(call.tool) : call.toolKind === 'agent') return false;
  const lastResultMs = conversation.history.finished.at(-1)?.result.ms ?? -Infinity;
  if (ms < call.ms && (ms < call.ms - LOGGED_EARLY_MS || ms <= lastResultMs)) return false;
  const target = call.target ?? '…';
  return target.endsWith('…') || unquoted(target).includes(unquoted(about ?? '').replace(/…$/, ''));
}

/**
 * The open call that a logged prompt is about. Prompts are shown in the order in which they were logged. Null if any of
 * several may be on screen, and undefined if none was asked about.
 */
export function loggedCall({
  calls,
  evidence,
}: {
  calls: Open[];
  evidence: Evidence;
}): CallFact | null | undefined {
  const asked = (evidence.logged?.asks ?? []).flatMap((ask) => calls.filter((each) => mayBeAbout(ask, each)));
  const [first] = asked;
  if (!first) return undefined;
  const others = asked.filter((each) => each !== first);
  // A slow call stays open after its answer, unless its start is recorded.
  const isUnanswered = first.call.onceAllowed === 'is recorded' || first.call.toolKind === 'edit';
  const isNext = isUnanswered && others.every(({ conversation }) => conversation === first.conversation);
  return others.length === 0 || isNext ? first.call : null;
}
