import * as z from 'zod';
import { AgentRef } from './polled.ts';

const text = z.string().nullable();

export const TerminalStatus = z.enum(['running', 'exiting', 'destroying', 'exited', 'failed', 'destroyed']);
export type TerminalStatus = z.infer<typeof TerminalStatus>;

export const TerminalKind = z.enum(['agent-tty', 'tmux']);

export const Terminal = z.object({
  kind: TerminalKind,
  id: z.string(),
  home: z.string().describe("An agent-tty home, or a tmux server's socket; with symlinks resolved"),
  host: z.string().optional().describe('Set if it is on another machine. Its key then ends in @HOST'),
  server_pid: z.int().optional().describe('Of a pane: ids start again when its server does'),
  registered: z.boolean().describe("Its home is in agent-tty's registry"),
  status: TerminalStatus.describe('As in the manifest, unless its host is dead'),
  starting: z.boolean().describe('Running, but with no host yet'),
  name: text,
  command: text.describe('With its arguments; credentials are masked'),
  cwd: text,
  cols: z.int().nullable(),
  rows: z.int().nullable(),
  created_at: z.iso.datetime().nullable().describe('For a pane, when its session started'),
  exit_code: z.int().nullable().describe('Null if a signal ended it'),
  exit_signal: text.describe('A number in a string, as agent-tty writes it'),
  failure: text,
  driver: AgentRef.nullable().describe(
    'The agent whose Bash calls named it last, or the session that runs in the pane',
  ),
});
export type Terminal = z.infer<typeof Terminal>;
