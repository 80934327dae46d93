import { modelFileOf } from '../../actors/config.ts';
import type { HarnessState } from '../../model/schema/harness.ts';
import { formatCount, periodOf, plural } from '../../ui/format.ts';
import type { Observations } from './observations.ts';
import { fail, type Finding, info, ok, type Rule, warn } from './finding.ts';

const IF_SKIPPED = 'Nothing to do, unless the count keeps growing';

function folder({ path, entries, needed, remedy }: Observations['folders'][number]): Finding {
  if ('value' in entries)
    return ok(`${path} (${formatCount(entries.value)} ${entries.value === 1 ? 'entry' : 'entries'})`);
  if (entries.missing) return (needed ? warn : info)(`no folder at ${path}`, remedy);
  return fail(`${path}: ${entries.cause}`, 'Let your user read that folder, or run as its owner');
}

function hooks({ state, path, detail, remedy }: Observations['hooks']): Finding {
  const status = state === 'installed' ? 'ok' : state === 'absent' ? 'info' : 'warn';
  return { status, detail: state === 'absent' ? detail : `${path}: ${detail}`, remedy };
}

function found({ sessions, terminals, since }: HarnessState): Finding {
  const all = Object.values(sessions);
  const live = all.filter(({ status }) => status !== 'ended').length;
  const detail = `${plural(all.length, 'session')} (${periodOf(since)}, ${live} live), ${plural(Object.keys(terminals).length, 'terminal')}`;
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
  const unpriced = new Set(Object.values(sessions).flatMap(({ usage }) => usage.unpriced_models));
  if (unpriced.size === 0) return ok('every model in use is priced');
  return warn(
    `costs leave out unpriced models: ${[...unpriced].sort().join(', ')}`,
    `Give their USD per million tokens in ${modelFileOf(roots)}, as {"MODEL": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write_5m": 3.75, "cache_write_1h": 6}}`,
  );
}

const ofState =
  (judge: (state: HarnessState) => Finding | Finding[]) =>
  ({ state }: Observations): Finding | Finding[] =>
    'value' in state ? judge(state.value) : fail(`not checked: ${state.cause}`, 'Run mishkan-watchd status');

/** What is there to watch, and whether it can be read. */
export const fileRules = ({ folders, otherHooks }: Observations): Rule[] => [
  ...folders.map((each): Rule => [each.name, () => folder(each)]),
  ['hooks', (observed) => hooks(observed.hooks)],
  ...otherHooks.map(([id, status]): Rule => [`${id}_hooks`, () => hooks(status)]),
  ['sessions', ofState(found)],
  ['sources', ofState(sources)],
  ['prices', ofState(prices)],
];
