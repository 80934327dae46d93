import type { Config } from '../../actors/config.ts';
import { DEFAULT_PROVIDER, PROVIDERS } from '../../providers/index.ts';
import type { Hooks, Paths, UnknownHooks } from '../../providers/provider.ts';
import { UserError } from '../errors.ts';

/** The file that our hooks go into, and the events that they are for. */
export interface HookTarget extends Pick<
  Hooks<Paths>,
  'entry' | 'allowsComments' | 'afterInstall' | 'statusLineOf'
> {
  /** What follows `hook` and `hooks install` to name its product. */
  flags?: string[];
  /** The variable that moves its product's folder. */
  variable: string;
  path: string;
  events: string[];
  unknown?: UnknownHooks;
}

export async function hookTarget({ paths }: Config, id = DEFAULT_PROVIDER.id): Promise<HookTarget> {
  const { hooks, variable } = PROVIDERS.find((provider) => provider.id === id) ?? {};
  if (!hooks || !variable) throw new UserError(`${id} has no hooks`, 2);
  const path = hooks.settingsPath(paths[id] as Paths);
  const unknown = await hooks.unknown?.(paths[id] as Paths);
  const events = (await hooks.payloads()).hookNames().filter((name) => !unknown?.events.includes(name));
  const flags = id === DEFAULT_PROVIDER.id ? [] : ['--provider', id];
  const { entry, allowsComments, afterInstall, statusLineOf } = hooks;
  return { variable, path, events, unknown, flags, entry, allowsComments, afterInstall, statusLineOf };
}
