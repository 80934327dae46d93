import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { editSettings } from '../../formats/hooks/settings.ts';
import { UserError } from '../errors.ts';
import { emitCommand, shellWord, transientWarning } from '../installed.ts';
import { replaceFile } from '../replace-file.ts';
import type { Settings } from '../settings.ts';
import { fileProblem, readSettingsFile, settingsPath } from './settings-file.ts';
import { hooksStatus } from './status.ts';

/** Sets our hooks to a command, or removes them for null, and says what was done. */
function change(path: string, command: string | null, dryRun: boolean): string {
  const { mark, text } = readSettingsFile(path);
  const edited = editSettings(text, command);
  if (edited === text) return `Nothing to do: the hooks are ${command ? 'already' : 'not'} in ${path}`;
  if (dryRun) {
    const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
    process.stdout.write(createTwoFilesPatch(path, path, text, edited, undefined, undefined, options));
    return 'Dry run: nothing was written.';
  }
  const backup = replaceFile(path, mark + edited);
  const done = command ? `Installed the hooks in ${path}` : `Removed the hooks from ${path}`;
  return backup ? `${done}\nThe file as it was: ${backup}` : done;
}

function report(claudeDir: string, command: string | null, dryRun: boolean): void {
  const path = settingsPath(claudeDir);
  try {
    console.error(change(path, command, dryRun));
  } catch (error) {
    throw new UserError(`${path} was left as it is: ${fileProblem(error)}`);
  }
}

export function installHooks({ config: { roots }, flags }: Settings, dryRun: boolean): void {
  const words = [...emitCommand(), 'hook', ...(flags.logDir ? ['--log-dir', roots.log_dir] : [])];
  report(roots.claude_dir, words.map(shellWord).join(' '), dryRun);
  const { state, detail, remedy } = hooksStatus(roots.claude_dir);
  const warning = state === 'disabled' ? `They will not run: ${detail}. ${remedy}.` : transientWarning();
  if (warning) console.error(warning);
}

export const uninstallHooks = ({ config }: Settings, dryRun: boolean): void =>
  report(config.roots.claude_dir, null, dryRun);
