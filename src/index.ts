import { settingsOf } from './cli/settings.ts';
import { Connection, DaemonError, dial } from './protocol/connection.ts';
import { Replica } from './protocol/replica.ts';
import { HELLO } from './protocol/wire.ts';
import type { HarnessState } from './model/schema/harness.ts';
import { MISSED, within } from './supervisor/deadline.ts';

export { type Connection, DaemonError, type Replica };
export type { About, ActorStatus, Frame, Status } from './protocol/frames.ts';
export type { Request } from './protocol/requests.ts';
export type { Link } from './protocol/replica.ts';
export { eventsOf } from './model/events.ts';
export type { BusLine } from './model/schema/bus.ts';
export type * from './model/schema/catalog.ts';
export type * from './model/schema/detail.ts';
export type * from './model/schema/diff.ts';
export type { Event, EventRing } from './model/schema/event.ts';
export type { HarnessState, Roots, Source } from './model/schema/harness.ts';
export type * from './model/schema/log.ts';
export type * from './model/schema/notification.ts';
export type * from './model/schema/polled.ts';
export type * from './model/schema/session.ts';
export type { Summary } from './model/schema/summary.ts';
export type { Terminal, TerminalStatus } from './model/schema/terminal.ts';
export type { Usage, UsageReport } from './model/schema/usage.ts';

const READ_DEADLINE_MS = 2000;

export interface ClientOptions {
  /** By default, where the commands look for it. */
  socket?: string;
}

export interface ReadOptions extends ClientOptions {
  /** Narrows the sessions to those of one project, or to one. */
  filter?: { project?: string; session?: string };
  deadlineMs?: number;
}

const dialFor = ({ socket }: ClientOptions) => dial(settingsOf({ socket }).socket);

/** A connection for frames and requests, or null if no daemon runs. Nothing in this module starts one. */
export async function connect(options: ClientOptions = {}): Promise<Connection | null> {
  const stream = await dialFor(options);
  stream?.write(HELLO);
  return stream && new Connection(stream);
}

/** The state as the daemon has it now, or null if none runs. Throws a DaemonError if it does not answer in time. */
export async function readState(options: ReadOptions = {}): Promise<HarnessState | null> {
  const { filter, deadlineMs = READ_DEADLINE_MS } = options;
  const connection = await connect(options);
  if (!connection) return null;
  try {
    const state = await within(deadlineMs, () => connection.subscribe(filter));
    if (state === MISSED) throw new DaemonError(`the daemon did not answer within ${deadlineMs} ms`);
    return state;
  } finally {
    connection.close();
  }
}

/** A live copy of the state. It waits for a daemon and reconnects by itself, until it is closed. */
export const watchState = (options: ClientOptions = {}): Replica => new Replica(() => dialFor(options));
