import { accessSync, constants, existsSync, readdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Config, modelFileOf } from '../../actors/config.ts';
import { rootsOf } from '../../actors/providers.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { DEFAULT_PROVIDER, PROVIDERS } from '../../providers/index.ts';
import { causeOf, isMissing } from '../../tail/file.ts';
import { sessionsFolder } from '../../terminals/agent-tty/index.ts';
import { formatCount, periodOf, plural } from '../../ui/format.ts';
import { fetchState } from '../daemon/fetch-state.ts';
import { hooksStatus } from '../hooks/status.ts';
import { hookTarget } from '../hooks/target.ts';
import type { Settings } from '../settings.ts';
import { fail, type Finding, type Findings, info, ok, warn } from './finding.ts';
import { checkHosts } from './hosts.ts';

const NO_LOGS = 'Optional: hooks write there. Give --log-dir if your bus logs are elsewhere';
const NO_TERMINALS = 'Optional, for the dashboard: use agent-tty, or set AGENT_TTY_HOME';
const IF_SKIPPED = 'Nothing to do, unless the count keeps growing';

export function folder(path: string, isNeeded: boolean, remedy: string): Finding {
  try {
    const count = readdirSync(path).length;
    return ok(`${path} (${formatCount(count)} ${count === 1 ? 'entry' : 'entries'})`);
  } catch (error) {
    if (isMissing(error)) return (isNeeded ? warn : info)(`no folder at ${path}`, remedy);
    return fail(`${path}: ${causeOf(error)}`, 'Let your user read that folder, or run as its owner');
  }
}

/** It may be deleted at any time, and no answer depends on it. */
function cache(path: string): Finding {
  let nearest = dirname(path);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return info(`none yet at ${path}`, 'Nothing to do: usage, sessions and History make it');
    return ok(`${path} (${(stats.size / 1e6).toFixed(1)} MB; it may be deleted at any time)`);
  } catch (error) {
    return warn(
      `${path}: ${causeOf(error)}, so every report reads all history`,
      'Let your user write there, or set XDG_CACHE_HOME',
    );
  }
}

async function hooksOf(config: Config, provider: string): Promise<Finding> {
  const { state, path, detail, remedy } = hooksStatus(await hookTarget(config, provider));
  const status = state === 'installed' ? 'ok' : state === 'absent' ? 'info' : 'warn';
  return { status, detail: state === 'absent' ? detail : `${path}: ${detail}`, remedy };
}

function found({ sessions, terminals, since }: HarnessState): Finding {
  const all = Object.values(sessions).filter(({ host }) => host === null);
  const live = all.filter(({ status }) => status !== 'ended').length;
  const detail = `${plural(all.length, 'session')} (${periodOf(since)}, ${live} live), ${plural(Object.values(terminals).filter(({ host }) => !host).length, 'terminal')}`;
  return all.length > 0 ? ok(detail) : info(detail, 'Start an agent, or look further back with --since all');
}

function sources(state: HarnessState): Finding | Finding[] {
  const findings = Object.entries(state.sources).flatMap(([name, { problems, skipped }]) => [
    ...problems.map((problem) => warn(`${name}: ${problem}`, 'Mend what is named; all else is still read')),
    ...(skipped > 0 ? [info(`${name}: ${plural(skipped, 'record')} skipped`, IF_SKIPPED)] : []),
  ]);
  return findings.length > 0 ? findings : ok('every file was read');
}

function prices({ sessions, roots }: HarnessState): Finding {
  const unpriced = new Set(
    Object.values(sessions).flatMap(({ host, usage }) => (host === null ? usage.unpriced_models : [])),
  );
  if (unpriced.size === 0) return ok('every model in use is priced');
  return warn(
    `costs leave out unpriced models: ${[...unpriced].sort().join(', ')}`,
    `Give their USD per million tokens in ${modelFileOf(roots)}, as {"MODEL": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write_5m": 3.75, "cache_write_1h": 6}}`,
  );
}

/** What is there to watch. */
export async function checkFiles(config: Config): Promise<Findings> {
  const findings: Findings = {};
  for (const { name, path, needed, remedy } of rootsOf(config).flatMap(([{ checks }, paths]) =>
    checks(paths),
  ))
    findings[name] = [findings[name] ?? [], folder(path, needed, remedy)].flat();
  findings.log_dir = folder(config.roots.log_dir, false, NO_LOGS);
  findings.agent_tty_home = folder(sessionsFolder(config.terminalHome), false, NO_TERMINALS);
  findings.cache = cache(config.cacheFile);
  findings.hooks = await hooksOf(config, DEFAULT_PROVIDER.id);
  for (const { id, hooks } of PROVIDERS)
    if (hooks && id !== DEFAULT_PROVIDER.id && existsSync(config.paths[id]?.root ?? ''))
      findings[`${id}_hooks`] = await hooksOf(config, id);
  return findings;
}

/** Whether it can be read. */
export async function checkState(settings: Settings): Promise<Findings> {
  try {
    const state = await fetchState(settings, {
      anySince: true,
      terminalHome: settings.config.terminalHome,
      retriesHosts: true,
    });
    return { sessions: found(state), sources: sources(state), prices: prices(state), ...checkHosts(state) };
  } catch (error) {
    const unchecked = fail(`not checked: ${(error as Error).message}`, 'Run mishkan-watchd status');
    return { sessions: unchecked, sources: unchecked, prices: unchecked };
  }
}
