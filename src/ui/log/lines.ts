// A conversation as styled lines, for the viewer's page and for `mishkan-watch log`.
import { compareText } from '../../model/files.ts';
import type { LogAgent, LogEntry, LogTurn } from '../../model/schema/log.ts';
import type { Usage } from '../../model/schema/usage.ts';
import { allTokens } from '../../model/usage/tokens.ts';
import { hanging } from '../detail/text.ts';
import { formatDate, formatDuration, formatTokens, formatUsd, plural, relativeTo } from '../format.ts';
import {
  dotted,
  type Line,
  line,
  lineWidth,
  look,
  type Part,
  repeat,
  shorten,
  type Span,
} from '../paint/line.ts';
import { SYMBOL } from '../widgets/symbols.ts';
import { codeLines, markdownLines } from './markdown.ts';

export type LogCall = Extract<LogEntry, { kind: 'call' }>;

/** What is drawn as one: an entry, a run of calls, or the end of a turn. Keys are stable, and sort as the blocks do. */
export type Block =
  | { kind: 'entry'; key: string; entries: [Exclude<LogEntry, LogCall>] }
  | { kind: 'calls'; key: string; entries: LogCall[] }
  | { kind: 'turn'; key: string; entries: []; turn: LogTurn };

export interface BlockOptions {
  /** Gives each call of a run its own lines. */
  isOpen?: boolean;
  /** Paths below this folder are shown from it. */
  project?: string | null;
}

const LAST_KEY = '~';
const INDENT = '  ';
const MAX_TOOLS_NAMED = 4;
const OUTCOMES: Record<LogCall['outcome'], Span> = {
  ok: SYMBOL.done,
  error: SYMBOL.failed,
  denied: SYMBOL.stopped,
  blocked: SYMBOL.stopped,
  interrupted: SYMBOL.stopped,
  open: SYMBOL.running,
  unknown: SYMBOL.unknown,
};

/** A call that starts a subagent stands alone, so that the subagent can be told from others and opened. */
const isFoldable = ({ agents }: LogCall): boolean => agents.length === 0;

/** Each turn that is given gets its end, so leave out one that goes on past these entries. */
export function blocksOf(entries: LogEntry[], turns: LogTurn[]): Block[] {
  const ends = turns.map((turn): Block => ({ kind: 'turn', key: turn.to ?? LAST_KEY, entries: [], turn }));
  // A rewind has the cursor at which its turn starts, and so the key of the end of the turn before.
  const singles = entries.map((entry): Block =>
    entry.kind === 'call'
      ? { kind: 'calls', key: entry.cursor, entries: [entry] }
      : { kind: 'entry', key: entry.kind === 'rewind' ? `${entry.cursor}+` : entry.cursor, entries: [entry] },
  );
  const blocks: Block[] = [];
  for (const block of [...ends, ...singles].sort((a, b) => compareText(a.key, b.key))) {
    const last = blocks.at(-1);
    const joins = block.kind === 'calls' && last?.kind === 'calls';
    if (joins && [last.entries[0], block.entries[0]].every((call) => call && isFoldable(call)))
      last.entries.push(...block.entries);
    else blocks.push(block);
  }
  return blocks;
}

export const agentsOf = (block: Block): LogAgent[] =>
  block.kind === 'turn'
    ? block.turn.agents
    : block.kind === 'calls'
      ? block.entries.flatMap(({ agents }) => agents)
      : [];

/** `+` marks a sum that lacks a model without a price. */
const costOf = ({ cost_usd, unpriced_models }: Usage): string =>
  `${formatUsd(cost_usd)}${cost_usd !== null && unpriced_models.length > 0 ? '+' : ''}`;

export const agentLine = ({ name, description, usage }: LogAgent): Line =>
  line(look.workflow('↳ '), dotted(look.workflow(name ?? 'subagent'), description, look.dim(costOf(usage))));

/** A line across the page with a few words in it. */
export function ruleLine(words: Part, width: number): Line {
  const head = shorten([look.faint('── '), words, ' '], width);
  return line(head, repeat('─', width - lineWidth(head), { fg: 'faint' }));
}

const hasFailed = ({ outcome }: LogCall): boolean =>
  outcome !== 'ok' && outcome !== 'open' && outcome !== 'unknown';

function callLines(call: LogCall, width: number, { isOpen, project }: BlockOptions): Line[] {
  const { tool, target, command, outcome, cause, duration_ms: ms } = call;
  const name = line(OUTCOMES[outcome], ' ', look.dim(tool), ' ');
  const took = line(isOpen && ms !== null && look.faint(` ${formatDuration(ms)}`));
  const text = relativeTo(project, target ?? '');
  const fits = !isOpen || lineWidth(line(name, text, took)) <= width;
  const below = isOpen ? (command ?? (fits ? null : text)) : null;
  const why = [outcome !== 'error' && outcome, cause].filter(Boolean).join(': ');
  return [
    line(shorten([name, text], width - lineWidth(took)), took),
    ...(below ? codeLines(below, width - INDENT.length, {}).map((row) => line(INDENT, row)) : []),
    ...(hasFailed(call)
      ? hanging(INDENT, why || '?', width, { fg: outcome === 'error' ? 'error' : 'warn' })
      : []),
    ...call.agents.map((agent) => shorten([INDENT, agentLine(agent)], width)),
  ];
}

/** A folded run still shows what failed and what is under way. */
function runLines(calls: LogCall[], width: number, options: BlockOptions): Line[] {
  const each = (some: LogCall[], cells: number): Line[] =>
    some.flatMap((call) => callLines(call, cells, options));
  if (calls.length === 1) return each(calls, width);
  const counts = new Map<string, number>();
  for (const { tool } of calls) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  const tools = [...counts].sort((a, b) => b[1] - a[1]).map(([tool, n]) => (n > 1 ? `${tool} ×${n}` : tool));
  const named = [...tools.slice(0, MAX_TOOLS_NAMED), ...(tools.length > MAX_TOOLS_NAMED ? ['…'] : [])];
  const head = look.dim(`${options.isOpen ? '▾' : '▸'} ${plural(calls.length, 'call')}: ${named.join(', ')}`);
  const shown = options.isOpen ? calls : calls.filter(({ outcome }) => outcome !== 'ok');
  return [shorten(head, width), ...each(shown, width - INDENT.length).map((row) => line(INDENT, row))];
}

function turnLines(turn: LogTurn, width: number): Line[] {
  const { number, started_at, duration_ms, usage, is_inherited, agents } = turn;
  const spent = is_inherited
    ? ['copied from another session']
    : [costOf(usage), ...(usage.requests > 0 ? [`${formatTokens(allTokens(usage))} tokens`] : [])];
  const words = [`turn ${number}`, formatDate(started_at), formatDuration(duration_ms), ...spent];
  return [
    ...agents.map((agent) => shorten([INDENT, agentLine(agent)], width)),
    ruleLine(dotted(...words.map(look.dim)), width),
  ];
}

function entryLines(entry: Exclude<LogEntry, LogCall>, width: number): Line[] {
  const marked = (symbol: Span, text: string): Line[] =>
    hanging([INDENT, symbol, ' '], text, width, symbol.style);
  switch (entry.kind) {
    case 'prompt':
      return entry.text === null
        ? [line(look.key('❯ '), look.aside('(no text is recorded)'))]
        : hanging(look.key('❯ '), entry.text, width, { fg: 'bright', bold: true });
    case 'reply':
      return markdownLines(entry.text, width - INDENT.length).map((row) => line(INDENT, row));
    case 'compaction': {
      const { tokens_before: before, tokens_after: after } = entry;
      const sizes =
        (before ?? after) === null ? '' : `: ${formatTokens(before)} → ${formatTokens(after)} tokens`;
      return marked(look.info('⇣'), `Compacted${sizes}`);
    }
    case 'rewind':
      return marked(
        look.warn('↶'),
        entry.turns ? `Rewound: ${plural(entry.turns, 'turn')} taken back` : 'Rewound',
      );
    case 'interruption':
      return marked(SYMBOL.stopped, 'Interrupted');
    case 'error':
      return entry.is_fatal
        ? marked(SYMBOL.failed, entry.text ?? '?')
        : marked(SYMBOL.stale, `Retrying: ${entry.text ?? '?'}`);
    case 'bad_record':
      return marked(look.warn('?'), `A record cannot be read: ${entry.cause}`);
  }
}

/** It has no blank line around it. */
export function blockLines(block: Block, width: number, options: BlockOptions = {}): Line[] {
  if (block.kind === 'turn') return turnLines(block.turn, width);
  if (block.kind === 'entry') return entryLines(block.entries[0], width);
  return runLines(block.entries, width - INDENT.length, options).map((row) => line(INDENT, row));
}
