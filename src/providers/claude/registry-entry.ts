import type { Sighting, Stated } from '../../status/evidence.ts';
import { amount, BadRecord, type Json, parseObject, string, time } from '../../formats/json.ts';
import { identifier, pathText, summary } from '../../formats/text.ts';

export interface RegistryEntry extends Pick<Sighting, 'cwd' | 'stated' | 'lead' | 'attachArgs'> {
  session: string;
  pid: number;
  startedMs: number | null;
  /** The process is that of the session's team lead. */
  isLeads?: boolean;
  procStart: string | null;
  pidDomain: string | null;
}

/** Only these are read: the `.key` files beside them are secrets. */
export const isRegistryFile = (name: string): boolean => /^\d+\.json$/.test(name);

function waitKindOf(waitingFor: string | null): Stated['waitKind'] {
  if (waitingFor === null) return null;
  return /^permission|^approve/.test(waitingFor)
    ? 'permission'
    : waitingFor === 'input needed'
      ? 'question'
      : 'dialog';
}

function statedOf(entry: Json): Stated | undefined {
  // `shell`: the turn is over, and a background command runs on.
  const status = entry.status === 'shell' ? 'idle' : entry.status;
  if (status !== 'busy' && status !== 'waiting' && status !== 'idle') return undefined;
  return {
    status,
    sinceMs: time(entry.statusUpdatedAt) ?? time(entry.updatedAt),
    waitingFor: summary(entry.waitingFor),
    waitKind: waitKindOf(string(entry.waitingFor)),
  };
}

/** Null for a spare process, which has no conversation, and for a parked one, whose work has gone to a background job. */
export function parseRegistryEntry(text: string): RegistryEntry | null {
  const entry = parseObject(text);
  const pid = amount(entry.pid);
  const session = identifier(entry.sessionId);
  if (!pid || !session) throw new BadRecord('no pid or no sessionId');
  if (entry.spare === true || entry.parkedJobId) return null;
  const job = entry.kind === 'bg' && /^\w[\w-]*$/.exec(identifier(entry.jobId) ?? '')?.[0];
  return {
    pid,
    session,
    cwd: pathText(entry.cwd),
    startedMs: time(entry.startedAt),
    stated: statedOf(entry),
    attachArgs: job ? ['claude', 'attach', job] : undefined,
    procStart: string(entry.procStart) ?? amount(entry.procStart)?.toString() ?? null,
    pidDomain: string(entry.pidDomain),
  };
}
