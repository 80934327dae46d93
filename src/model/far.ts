// What a link to another host tells the aggregator. All of it is checked, and in our keys and by our clock.
import type { Event } from './schema/event.ts';
import type { Host } from './schema/host.ts';
import type { Session } from './schema/session.ts';
import type { Terminal } from './schema/terminal.ts';

export const farKey = (id: string, host: string): string => `${id}@${host}`;

/** The parts of ID@HOST; null if it has no host. */
export function splitKey(key: string): { id: string; host: string } | null {
  const at = key.lastIndexOf('@');
  return at > 0 ? { id: key.slice(0, at), host: key.slice(at + 1) } : null;
}

export interface FarSession {
  /** As its host knows it. */
  id: string;
  /** Without its events. Null if it has gone. */
  view: Session | null;
  /** Its host can see its process. */
  hasProcess: boolean;
  /** By the host's own clock. */
  statusSince: string | null;
  /** The events replace its ring, and do not change it. */
  isWholeRing: boolean;
  /** A null takes that event out of the ring. */
  events: [id: string, event: Event | null][];
}

export interface FarUpdate {
  link?: Partial<Host>;
  /** The sessions are all that it has. */
  isWhole?: boolean;
  sessions?: FarSession[];
  panes?: Record<string, Terminal>;
  terminals?: Record<string, Terminal>;
  liveEvents?: Event[];
}
