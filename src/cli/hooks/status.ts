import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { ownHooks, parseSettings } from '../../formats/hook-settings.ts';
import type { Json } from '../../formats/json.ts';
import { pathText } from '../../formats/text.ts';
import { fileProblem, readUserFile } from '../user-file.ts';
import type { HookTarget } from './target.ts';

export interface HooksStatus {
  path: string;
  /** `absent` is no fault: the hooks are optional. `broken`: they name a program that is gone, or an event that the client rejects. */
  state: 'installed' | 'absent' | 'partial' | 'broken' | 'disabled' | 'unreadable';
  detail: string;
  remedy: string | null;
}

function judge(settings: Json, { events, unknown, flags = [] }: HookTarget): Omit<HooksStatus, 'path'> {
  const install = ['mishkan-watchd hooks install', ...flags].join(' ');
  const hooks = ownHooks(settings);
  if (hooks.length === 0) {
    return {
      state: 'absent',
      detail: 'not installed',
      remedy: `Optional, for permission events: ${install}`,
    };
  }
  const gone = hooks
    .flatMap(({ programs }) => programs)
    .find((path) => isAbsolute(path) && !existsSync(path));
  if (gone) {
    return {
      state: 'broken',
      detail: `they run ${pathText(gone)}, which is gone`,
      remedy: `Run ${install} again`,
    };
  }
  const rejected = unknown?.events.filter((name) => hooks.some(({ event }) => event === name)) ?? [];
  if (unknown?.client && rejected.length > 0) {
    return {
      state: 'broken',
      detail: `${unknown.client} does not know ${rejected.join(', ')}, and may ignore the whole file`,
      remedy: `Run ${install} again`,
    };
  }
  if (settings.disableAllHooks === true) {
    return {
      state: 'disabled',
      detail: '"disableAllHooks" is set',
      remedy: 'Remove that key to let them run',
    };
  }
  const missing = events.filter((name) => !hooks.some(({ event }) => event === name));
  return missing.length > 0
    ? { state: 'partial', detail: `not installed for ${missing.join(', ')}`, remedy: `Run ${install} again` }
    : { state: 'installed', detail: `installed for ${events.length} events`, remedy: null };
}

/** Whether our hooks are in the user's settings, and whether they can run. */
export function hooksStatus(target: HookTarget): HooksStatus {
  const { path } = target;
  try {
    return { path, ...judge(parseSettings(readUserFile(path), target.allowsComments), target) };
  } catch (error) {
    return { path, state: 'unreadable', detail: fileProblem(error), remedy: `Mend ${path}` };
  }
}
