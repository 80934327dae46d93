import * as z from 'zod';
import { splitKey } from '../model/far.ts';
import { SessionDetail } from '../model/schema/detail.ts';
import { SessionDiff } from '../model/schema/diff.ts';
import { EventRing } from '../model/schema/event.ts';
import { LogPage } from '../model/schema/log.ts';
import { SessionsAnswer, UsageAnswer } from '../model/schema/reports.ts';
import type { Request } from '../protocol/requests.ts';

export interface Forwarding {
  reply: z.ZodType;
  deadlineMs: number;
}

/** The requests that another host answers, if they name it as `host` or name one of its sessions. */
export const FORWARDED: Record<string, Forwarding> = {
  detail: { reply: SessionDetail, deadlineMs: 10_000 },
  diff: { reply: SessionDiff, deadlineMs: 30_000 },
  label: { reply: z.object({ text: z.string().nullable() }), deadlineMs: 10_000 },
  events: { reply: EventRing.nullable(), deadlineMs: 10_000 },
  usage: { reply: UsageAnswer, deadlineMs: 600_000 },
  sessions: { reply: SessionsAnswer, deadlineMs: 600_000 },
  log: { reply: LogPage, deadlineMs: 300_000 },
};

/** The host that a request is for, and the request as that host knows it. Null if it is for this machine. */
export function routeOf(
  request: Request,
  isHost: (name: string) => boolean,
): { host: string; request: Request } | null {
  if (!Object.hasOwn(FORWARDED, request.op)) return null;
  const { host, session, ...rest } = request as { host?: string; session?: string };
  const parts = session === undefined ? null : splitKey(session);
  if (parts && isHost(parts.host))
    return { host: parts.host, request: { ...rest, session: parts.id } as Request };
  return host === undefined ? null : { host, request: { ...rest, session } as Request };
}
