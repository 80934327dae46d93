import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { modelFileOf } from '../../actors/config.ts';
import { readModels } from '../../actors/model-file.ts';
import { plainText } from '../../formats/text.ts';
import { PROVIDERS } from '../../providers/index.ts';
import { PriceList } from '../../prices/price-list.ts';
import type { Roots } from '../../model/schema/harness.ts';
import type { Usage } from '../../model/schema/usage.ts';
import { formatUsd } from '../../ui/numbers.ts';
import type { Settings } from '../settings.ts';
import { readLabel } from '../../actors/detail/label.ts';
import type { PastSession } from '../../history/history.ts';

// What `usage` and `sessions` have alike.

const QUIET_MS = 700;
const MAX_PROBLEMS = 10;

/** Silent for a short scan. A terminal gets one line that is redrawn, a log a line now and then. */
export function progressMeter(): (bytes: number, total: number) => void {
  let nextMs = performance.now() + QUIET_MS;
  let drawn = false;
  return (bytes, total) => {
    if (bytes === total && drawn && process.stderr.isTTY) process.stderr.write('\r\x1b[K');
    if (bytes === total || performance.now() < nextMs) return;
    const { isTTY } = process.stderr;
    nextMs = performance.now() + (isTTY ? 100 : 2000);
    drawn = true;
    const text = `Reading ${Math.round(total / 1e6)} MB of transcripts: ${Math.floor((100 * bytes) / total)}%`;
    process.stderr.write(isTTY ? `\r${text}` : `${text}\n`);
  };
}

export function printProblems(problems: string[]): void {
  for (const problem of problems.slice(0, MAX_PROBLEMS)) console.error(plainText(problem));
  if (problems.length > MAX_PROBLEMS) console.error(`…and ${problems.length - MAX_PROBLEMS} more.`);
}

/** The terminal's width. A pipe gets $COLUMNS, or 80. */
export const outputWidth = (): number => process.stdout.columns || Number(process.env.COLUMNS) || 80;

/** A star marks a cost that leaves out unpriced requests. */
export const costCell = (usage: Pick<Usage, 'cost_usd' | 'unpriced_models'>): string =>
  formatUsd(usage.cost_usd) + (usage.unpriced_models.length > 0 ? '*' : ' ');

export function unpricedNote(models: string[], { config, flags }: Settings): string {
  const file = flags.host ? "the host's own mishkan/models.json" : plainText(modelFileOf(config.roots));
  return `* Leaves out unpriced requests to ${models.join(', ')}.\n  Add prices in ${file}.`;
}

/** The viewer's totals have the hosts of config.json in them, so a report without those says so. A script is not told. */
export async function noteHosts({ config: { configFile } }: Settings, json = false): Promise<void> {
  if ((json && !process.stderr.isTTY) || !existsSync(configFile)) return;
  const { ConfigFile } = await import('../../tail/config-file.ts');
  const { hostsIn } = await import('../../hosts/entries.ts');
  const [host] = hostsIn(new ConfigFile(configFile));
  if (host)
    console.error(`This machine only. --host ${host.name} asks that one, and --host . adds this one to it.`);
}

/** Says where nothing was found, and with which flags. */
export function nothingFound(
  what: string,
  { config, flags }: Settings,
  { until, provider }: { until?: string; provider?: string },
): string {
  const folders = Object.entries(config.paths)
    .filter(([id]) => id === (provider ?? id))
    .map(([, paths]) => paths.projects ?? paths.root);
  const period = [flags.since && ` --since ${flags.since}`, until && ` --until ${until}`].join('');
  const where = flags.host ? `on ${flags.host.join(', ')}` : `in ${folders.join(', ')}`;
  return plainText(`No ${what} found ${where}${period && ` with${period}`}.`);
}

export const providerOption = (): Option =>
  new Option('--provider <name>', 'only this agent product').choices(PROVIDERS.map(({ id }) => id));

export async function readPrices(roots: Roots): Promise<{ prices: PriceList; problems: string[] }> {
  const { models, problems } = await readModels(roots);
  return { prices: new PriceList(models), problems };
}

/** The labels of those sessions that have no title, by id. */
export async function labelsOf(sessions: PastSession[]): Promise<Map<string, string | null>> {
  const labels = new Map<string, string | null>();
  for (const { id, title, transcripts } of sessions)
    if (title === null) labels.set(id, await readLabel(transcripts));
  return labels;
}
