import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { Option } from 'commander';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Config } from '../../actors/config.ts';
import { editSettings, parseSettings } from '../../formats/hook-settings.ts';
import { withHiddenValues } from '../../formats/json-edit.ts';
import { maskSecrets } from '../../formats/secrets.ts';
import { DEFAULT_PROVIDER, PROVIDERS } from '../../providers/index.ts';
import { UserError } from '../errors.ts';
import { editStatusLine, hasOurStatusLine } from '../hooks/status-line.ts';
import { hooksStatus } from '../hooks/status.ts';
import { type HookTarget, hookTarget } from '../hooks/target.ts';
import { emitCommand, storedShWord, transientWarning } from '../installed.ts';
import type { Command } from '../program.ts';
import type { Settings } from '../settings.ts';
import { editUserFile, fileProblem, readUserFile } from '../user-file.ts';

/** The keys of a hook or a status line whose values tell nothing of the user. */
const HARMLESS_KEYS = new Set<unknown>(['type', 'name', 'async', 'timeout']);

/** A changed line may hold any other setting too, and no mask knows every secret. So only what we write is shown. */
function shownValue(value: unknown, path: (string | number)[]): unknown {
  const [section] = path;
  if (section !== 'hooks' && section !== 'statusLine') return '…';
  if (HARMLESS_KEYS.has(path.at(-1))) return value;
  const isOurs = typeof value === 'string' && (section === 'statusLine' || value.includes('mishkan-emit'));
  return isOurs ? maskSecrets(value) : '…';
}

function diffOf(path: string, before: string, after: string): string {
  const hide = (text: string): string => withHiddenValues(text, shownValue);
  const options = { context: 0, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(path, path, hide(before), hide(after), undefined, undefined, options);
}

/** Sets our hooks to a command, or removes them for null, and says what was done. */
function change(
  { path, events, entry, allowsComments }: HookTarget,
  command: string | null,
  { dryRun, statusline }: HookOptions,
): string {
  // A status line that is ours already follows the hooks: to a new path, or out of the file.
  const hasLine = (text: string): boolean =>
    statusline || hasOurStatusLine(parseSettings(text, allowsComments));
  const edit = (text: string): string => {
    const hooked = editSettings(text, command, events, entry, allowsComments);
    return hasLine(text) ? editStatusLine(hooked, command === null ? null : emitCommand()) : hooked;
  };
  const text = readUserFile(path);
  const edited = edit(text);
  const what = hasLine(text) ? 'the hooks and the status line' : 'the hooks';
  if (edited === text) return `Nothing to do: ${what} are ${command ? 'already' : 'not'} in ${path}`;
  if (dryRun) {
    process.stdout.write(diffOf(path, text, edited));
    return 'Dry run: nothing was written. Your own values and comments are shown as …, and would stay as they are.';
  }
  const backup = editUserFile(path, edit);
  const done = command ? `Installed ${what} in ${path}` : `Removed ${what} from ${path}`;
  return backup ? `${done}\nThe file as it was: ${backup}` : done;
}

function report(target: HookTarget, command: string | null, options: HookOptions): void {
  try {
    console.error(change(target, command, options));
  } catch (error) {
    throw new UserError(`${target.path} was left as it is: ${fileProblem(error)}`);
  }
}

interface HookOptions {
  dryRun?: boolean;
  provider?: string;
  statusline?: boolean;
}

function leftOut({ unknown }: HookTarget): string | null {
  if (!unknown?.events.length) return null;
  const events = unknown.events.join(', ');
  return unknown.client
    ? `Left out ${events}, which ${unknown.client} does not know. Run this again once you have used a newer one.`
    : `Left out ${events}, since no transcript tells the client's version. Run this again after a session.`;
}

/** A folder that is missing is made, which is a surprise to whoever mistyped its name or does not use that product. */
function missingFolder({ path, variable }: HookTarget, { roots }: Config): string | null {
  if (!existsSync(dirname(path)))
    return `There was no ${dirname(path)}. If the client keeps its files elsewhere, correct ${variable} and run this again.`;
  const makesRoot = roots.log_dir.startsWith(`${roots.claude_dir}/`) && !existsSync(roots.claude_dir);
  return makesRoot
    ? `The hooks will make ${roots.log_dir} for their events. --log-dir names another folder.`
    : null;
}

async function installHooks({ config, flags }: Settings, options: HookOptions): Promise<void> {
  const { dryRun, provider, statusline } = options;
  const target = await hookTarget(config, provider);
  if (statusline && !target.statusLineOf) throw new UserError(`${provider} has no status line`, 2);
  const words = [
    ...emitCommand(),
    'hook',
    ...(target.flags ?? []),
    ...(flags.logDir ? ['--log-dir', config.roots.log_dir] : []),
  ];
  const missing = missingFolder(target, config);
  report(target, words.map(storedShWord).join(' '), options);
  const { state, detail, remedy } = hooksStatus(target);
  const warning = state === 'disabled' ? `They will not run: ${detail}. ${remedy}.` : transientWarning();
  for (const line of [warning, missing, leftOut(target), !dryRun && target.afterInstall])
    if (line) console.error(line);
}

const uninstallHooks = async ({ config }: Settings, options: HookOptions): Promise<void> =>
  report(await hookTarget(config, options.provider), null, options);

const ACTIONS = [
  ['install', installHooks, "register mishkan-emit in an agent product's settings, keeping a backup"],
  ['uninstall', uninstallHooks, 'remove those hooks and restore the status line, and nothing else'],
] as const;

export function register(program: Command): void {
  const hooks = program
    .command('hooks')
    .description('add or remove the optional hooks, which report permission prompts')
    .examples('mishkan-watchd hooks install --dry-run');
  for (const [name, action, description] of ACTIONS) {
    const subcommand = hooks
      .command(name)
      .description(description)
      .addOption(
        new Option('--provider <name>', 'the agent product')
          .choices(PROVIDERS.flatMap(({ id, hooks }) => (hooks ? id : [])))
          .default(DEFAULT_PROVIDER.id),
      )
      .option('--dry-run', 'print the change as a diff, and write nothing')
      .examples(`mishkan-watchd hooks ${name} --dry-run`)
      .run(action);
    if (name === 'install')
      subcommand.option('--statusline', "also read the quota, in front of Claude Code's status line");
  }
}
