// What is known of a session besides its own records, in no product's words. Providers give it; `decide` weighs it.

/** A prompt is on screen, in the registry and reported by a hook within this time of its cause. */
export const PROMPT_DELAY_MS = 5000;

export type WaitKind = 'permission' | 'question' | 'plan' | 'dialog';

/** A command that runs under a client. It is compared with the open calls, and never shown. */
export interface Command {
  startedMs: number;
  /** The command lines of its processes. */
  lines: string[];
  /** The session that it runs for, where its client tells. */
  session?: string;
}

/** A running process of a product. */
export interface Client {
  provider: string;
  pid: number;
  parent: number;
  startedMs: number;
  /** The folder of the sessions that it opens. */
  cwd: string | null;
  /** A `terminal` shows one session at a time, a `job` has one for its whole life, and a `server` has any number. */
  role: 'terminal' | 'job' | 'server';
  /** The session that its arguments name. */
  named: string | null;
  /** Whether its arguments ask for an earlier session. */
  resumes: boolean;
  /** When its terminal last had input. Null if it has none. */
  typedMs: number | null;
  isStopped: boolean;
  commands: Command[];
}

/** The clients that were found, and when. */
export interface Clients {
  all: Client[];
  lookedMs: number;
}

/** Some client took a session up at this time. */
export interface Opening {
  ms: number;
  /** At a `launch` a client came up with nothing open yet. A `prompt` shows that some client had the session by then. */
  kind: 'launch' | 'start' | 'resume' | 'prompt';
  /** That client, where it is known. */
  pid?: number;
  /** The same for all that one process opened, where a log tells that much. */
  run?: string;
}

/** A session's process. Its pid is null if that is not the session's own, or might be another's. */
export interface SessionProcess {
  /** `uncheckable`: it is another machine's or namespace's, or the look failed. */
  state: 'alive' | 'dead' | 'uncheckable';
  pid: number | null;
  startedMs: number | null;
  /** No terminal shows the session any more. The process keeps it only to finish its turn. */
  isLeft?: boolean;
  isStopped?: boolean;
  /** Its client would have opened a session by now, had no dialog held it up. */
  isStarting?: boolean;
  /** It records each turn and each prompt as it happens, so what its records say is no guess. */
  recordsAll?: boolean;
}

/** What a client says of itself, in a registry. */
export interface Stated {
  status: 'busy' | 'waiting' | 'idle';
  sinceMs: number | null;
  /** In the client's own words. */
  waitingFor: string | null;
  waitKind: WaitKind | null;
}

/** A prompt for approval that a client has logged. It names no call, and its answer is not logged. */
export interface Ask {
  ms: number;
  /** The tools that can ask it. Null for any. */
  tools: string[] | null;
  /** A part of its call's target, where the log has one. */
  about: string | null;
}

/** What a client has logged. */
export interface Logged {
  asks: Ask[];
  /** Requests that failed, and may be tried again. */
  failures: { ms: number; agentId: string | null; cause: string | null }[];
}

/** What an entry in config.json says that some lines of a pane mean. */
export interface PanePattern {
  shows: 'waiting' | 'busy' | 'idle';
  source: string;
  /** Where it is written, to name it if it has to be stopped. */
  place: string;
}

/** What a provider sees of a session that may be open. */
export interface Sighting {
  cwd: string | null;
  /** Where a registry names it. Otherwise the session is paired with one of the clients. */
  process?: SessionProcess;
  stated?: Stated;
  /** The client that has its files open. If that `lingers`, it keeps them for a while after the terminal has left. */
  holder?: { pid: number; lingers: boolean };
  /** Besides those that its records tell of. Absent for a session that no terminal can show. */
  openings?: Opening[];
  logged?: Logged;
  /** Its user can start work, such as a compaction, that is recorded only when it ends. */
  worksUnrecorded?: boolean;
  /** It needs no terminal to run, and this command shows it in one. */
  attachArgs?: string[];
  /** For an agent that is known by its pane alone: its name, and how that pane is read. */
  provider?: string;
  patterns?: PanePattern[];
  /** It works for this session, on whose screen its prompts appear under `agentId`. */
  lead?: { session: string; agentId: string };
}

/** A session whose pane or processes could settle its status. Its key changes with its records. */
export interface PaneWatch {
  key: string;
  pid: number | null;
  provider: string | null;
  patterns?: PanePattern[];
}

export type TerminalClient = Pick<Client, 'pid' | 'provider'>;

/** By a terminal's pid: the name of the session that its pane's title gives, or '' if it gives none. Never in the state. */
export type PaneTitles = Record<number, string>;

/** What a pane shows, as of the session's present records. */
export interface PaneReading {
  /** `answered`: it showed a prompt, and now matches no rule. `silent`: it has matched none, which proves nothing. */
  shows: 'prompt' | 'busy' | 'idle' | 'input' | 'answered' | 'silent';
  kind?: WaitKind;
  /** What the prompt is about, in its own words: masked, and possibly cut. */
  call?: string | null;
  tool?: string | null;
  /** Where no record tells: when it began to show this, and until when it counts as changing. */
  sinceMs?: number;
  changesUntilMs?: number;
}

/** A command of a session's process, with the open calls, of any session there, that it may stand for. */
export interface RunningCommand {
  startedMs: number;
  callIds: string[];
}

/** A call that could be asking, in the files of another session that works for this one. */
export interface RelayedCall {
  agentId: string;
  tool: string;
  target: string | null;
  ms: number;
}

/** A session's sighting, joined with its client, its pane and its team. */
export interface Evidence extends Pick<
  Sighting,
  'cwd' | 'process' | 'stated' | 'logged' | 'patterns' | 'worksUnrecorded'
> {
  /** Every running client was found, so a session that has no process has ended. */
  isComplete: boolean;
  commands?: { running: RunningCommand[]; lookedMs: number };
  /** When a terminal that may show it last had input. Linux moves this only every eight seconds. */
  typedMs?: number;
  pane?: PaneReading;
  team?: { isResting: boolean; calls: RelayedCall[] };
  /** Its lead's screen asks about its call. */
  asksAtLead?: boolean;
}
