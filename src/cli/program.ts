import { Command as PlainCommand, CommanderError, InvalidArgumentError } from 'commander';
import { version } from '../../package.json';
import { SocketPathError } from '../protocol/socket-path.ts';
import { DaemonError } from '../protocol/wire.ts';
import { cutoffMs } from '../model/since.ts';
import { UserError } from './errors.ts';
import { type Flags, type Settings, settingsOf } from './settings.ts';
import { leaveDeletedFolder } from './start-folder.ts';

function since(value: string): string {
  if (!Number.isNaN(cutoffMs(value, Date.now()))) return value;
  throw new InvalidArgumentError(
    'Give a span such as 90m, 24h or 7d, a date such as 2026-12-01, today, yesterday or all.',
  );
}

/** A command whose help can end in examples, as can that of its subcommands. */
export class Command extends PlainCommand {
  override createCommand = (name?: string): Command => new Command(name);

  /** Like `action`, with the settings before the arguments and options. */
  run<Args extends unknown[]>(action: (settings: Settings, ...args: Args) => void | Promise<void>): this {
    return this.action((...args) => action(settingsFor(this), ...(args as Args)));
  }

  examples(...calls: string[]): this {
    const lines = [`Example${calls.length > 1 ? 's' : ''}:`, ...calls];
    return this.addHelpText('after', `\n${lines.join('\n  ')}`);
  }
}

export const settingsFor = (command: Command): Settings => settingsOf(command.optsWithGlobals<Flags>());

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));

/** The exit code for an error that the user can act on. Any other is a bug, and keeps its stack trace. */
function explain(name: string, error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const expected = [UserError, DaemonError, SocketPathError].some((kind) => error instanceof kind);
  if (!(error instanceof Error) || !(expected || 'syscall' in error)) throw error;
  console.error(`${name}: ${error.message}`);
  return error instanceof UserError ? error.exitCode : 1;
}

type Register = (program: Command) => void;

/** By name. Each is loaded only to be run or listed. */
export type Commands = Record<string, () => Promise<{ register: Register }>>;

interface ProgramSpec {
  name: string;
  description: string;
  sampleCalls: string[];
  commands: Commands;
  /** What it does when it is given no command. */
  registerDefault?: Register;
  /** The two programs' names differ by a letter, so each suggests the other for that one's commands. */
  sibling: { name: string; commands: Commands };
}

/** The command that the arguments name; or all, for the help and for suggesting one. */
function neededCommands(
  program: Command,
  { commands, registerDefault, sibling }: ProgramSpec,
): Commands[string][] {
  const { operands, unknown } = program.parseOptions(process.argv.slice(2));
  const [word = ''] = operands;
  if (Object.hasOwn(sibling.commands, word))
    throw new UserError(`unknown command '${word}'. Did you mean ${sibling.name} ${word}?`, 2);
  if (registerDefault && operands.length + unknown.length === 0) return [];
  const named = Object.entries(commands).find(([name]) => name === word);
  return named ? [named[1]] : Object.values(commands);
}

/** With the flags that every command takes. */
export const programOf = (name: string): Command =>
  new Command(name)
    .version(version)
    .option(
      '--since <when>',
      'how far back to look: 90m, 24h, 7d, today, yesterday, a date or all (default: 24h; usage and sessions: all)',
      since,
    )
    .option('--socket <path>', "the daemon's socket (default: <root>/mishkan/run/watch.sock)")
    .option('--log-dir <dir>', 'the bus logs (default: $MISHKAN_LOG_DIR, else <root>/mishkan/logs)')
    .option('--projects-dir <dir>', "Claude Code's transcripts (default: <root>/projects)")
    .addHelpText('afterAll', '\n<root> is $CLAUDE_CONFIG_DIR, else ~/.claude.')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

export async function runProgram(spec: ProgramSpec): Promise<void> {
  const { name, description, sampleCalls } = spec;
  leaveDeletedFolder();
  // A reader that has seen enough, as in `tail | head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) =>
    process.exit(error.code === 'EPIPE' ? 0 : explain(name, error)),
  );
  process.stderr.on('error', () => {});
  const program = programOf(name)
    .description(description)
    .examples(...sampleCalls);
  try {
    spec.registerDefault?.(program);
    for (const load of neededCommands(program, spec)) (await load()).register(program);
    await program.parseAsync();
  } catch (error) {
    process.exitCode = explain(name, error);
  }
}
