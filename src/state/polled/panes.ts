import type { Session } from '../../model/schema/session.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { compareText } from '../../model/files.ts';
import { SessionJoin } from './session-join.ts';

interface Occupant {
  session: string;
  pid: number;
  startedAt: string | null;
}

/** The pid of a process that is known to run here. One that could not be checked may be another machine's. */
export const livePid = ({ pid, pid_checked }: Session): number | null => (pid_checked ? pid : null);

/** The tmux panes that sessions run in, each with its session as its `driver`. */
export class Panes extends SessionJoin<Occupant, Terminal> {
  private byPid: Record<string, Terminal> = {};

  publish(byPid: Record<string, Terminal>): void {
    this.byPid = byPid;
    this.dirty = true;
  }

  /** The value of a session's `pane`. */
  of(session: Session): Session['pane'] {
    const pane = this.byPid[livePid(session) ?? ''];
    return pane ? { id: pane.id, socket: pane.home, name: pane.name ?? pane.id } : null;
  }

  protected pick(session: Session, id: string): Occupant | null {
    const pid = livePid(session);
    return pid === null ? null : { session: id, pid, startedAt: session.started_at };
  }

  protected join(occupants: Occupant[]): Record<string, Terminal> {
    const panes: Record<string, Terminal> = {};
    // An agent may start another inside its own pane. The pane is the older one's.
    const age = ({ startedAt, session }: Occupant): string => `${startedAt ?? 'unknown'} ${session}`;
    for (const { session, pid, startedAt } of occupants.sort((a, b) => compareText(age(a), age(b)))) {
      const pane = this.byPid[pid];
      if (!pane) continue;
      const driver = { session, agent_id: null, agent: null };
      panes[`${pane.id}@${pane.server_pid}`] ??= { ...pane, created_at: startedAt, driver };
    }
    return panes;
  }
}
