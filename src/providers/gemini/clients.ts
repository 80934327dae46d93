import { existsSync } from 'node:fs';
import type { ProcessTable, Program } from '../../os/processes.ts';
import { entryOf } from '../../model/collections.ts';
import type { Client } from '../../status/evidence.ts';
import { clientOf } from '../client.ts';
import type { Location, Look, Processes, Seen } from '../provider.ts';

const CLOCK_SLACK_MS = 1000;
const PROGRAM = /(?:^|\/)gemini(?:\.js)?$|\/gemini-cli\/dist\/index\.js$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const SUBCOMMAND = /^(?:mcp|extensions?|skills?|hooks?|gemma)$/;
/** With one of these it prints something and exits, and opens no session. */
const QUERY = /^(?:-[vhl]|--(?:version|help|list-\w+|delete-session(?:=.*)?))$/;
/** An editor's server holds any number of sessions, in any folder. */
const EDITOR_SERVER = /^--(?:experimental-)?acp$/;

const opensSessions = ({ args }: Program): boolean =>
  !SUBCOMMAND.test(args[0] ?? '') && !args.some((word) => QUERY.test(word));

function clientIn(table: ProcessTable, program: Program): Client {
  const words = program.args.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  const resumeAt = words.findIndex((word) => word === '--resume' || word === '-r');
  const at = resumeAt < 0 ? words.indexOf('--session-id') : resumeAt;
  const value = at < 0 ? '' : (words[at + 1] ?? '');
  return clientOf(table, program, {
    provider: 'gemini',
    role: words.includes('-p') || words.includes('--prompt') ? 'job' : 'terminal',
    named: UUID.test(value) ? value : null,
    resumes: resumeAt >= 0,
    // The shell tool runs `bash -c` with a preamble, which tells it from a hook or an MCP server.
    isCommand: ({ argv }) => /^\S*bash -c shopt /.test(argv.join(' ')),
  });
}

/** No file names a process, so any session of a client's folder that was written while it ran may be open. */
export class Clients implements Processes {
  readonly provider = 'gemini';
  private places = new Map<string, string[]>();

  constructor(
    private readonly tmps: string[],
    private readonly chatsSince: (cwd: string, sinceMs: number, isFresh: boolean) => Location[],
  ) {}

  async look({ table: lookAtTable, isFresh }: Look): Promise<Seen> {
    const sessions: Seen['sessions'] = new Map();
    if (!this.tmps.some(existsSync)) return { isComplete: true, clients: [], sessions };
    const table = await lookAtTable();
    const programs = (await table.running(PROGRAM)).filter(opensSessions);
    this.places = new Map();
    for (const { cwd, startedMs } of programs) {
      if (!cwd || programs.find((oldest) => oldest.cwd === cwd)?.startedMs !== startedMs) continue;
      for (const { session, place } of this.chatsSince(cwd, startedMs - CLOCK_SLACK_MS, isFresh)) {
        sessions.set(session, { cwd, openings: [] });
        entryOf(this.places, session, () => []).push(place);
      }
    }
    const isComplete = !programs.some(({ args }) => args.some((word) => EDITOR_SERVER.test(word)));
    return { isComplete, clients: programs.map((program) => clientIn(table, program)), sessions };
  }

  placesOf(session: string): string[] {
    return this.places.get(session) ?? [];
  }
}
