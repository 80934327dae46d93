import { once } from 'node:events';
import { InvalidArgumentError } from 'commander';
import { type LogEntry, type LogPage, type LogTurn, MAX_PAGE_ENTRIES } from '../../model/schema/log.ts';
import type { Session } from '../../model/schema/session.ts';
import type { Connection } from '../../protocol/connection.ts';
import { agentLine, agentsOf, type Block, blockLines, blocksOf } from '../../ui/log/lines.ts';
import { type Line, line, look, shorten } from '../../ui/paint/line.ts';
import { colouredText } from '../coloured.ts';
import { askAbout } from '../daemon/ask-about.ts';
import type { Command } from '../program.ts';

/** Longer lines are hard to read, and a pipe has no width. */
const MAX_CELLS = 120;
const NESTED = look.faint('    │ ');

interface Options {
  turns?: number;
  agent?: string;
  open?: boolean;
  json?: boolean;
}

interface Reading extends Options {
  connection: Connection;
  session: string;
  project: string | null;
}

/** Waits for a slow reader, such as a pager, so that a long conversation is never held whole. */
async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

async function* pagesOf({ connection, session, agent, turns }: Reading): AsyncGenerator<LogPage> {
  const query = { op: 'log', session, agent, limit: MAX_PAGE_ENTRIES, counted: true } as const;
  let page = await connection.request({ ...query, turn: turns ? -turns : 1 });
  // The turn that ends where the first page begins was not asked for.
  yield { ...page, turns: page.turns.filter(({ to }) => to === null || to > (page.earlier ?? '')) };
  while (page.later) yield (page = await connection.request({ ...query, from: page.later }));
  for (const problem of agent ? [] : page.problems) console.error('%s', `mishkan-watch: ${problem}`);
}

async function* blocksIn(reading: Reading): AsyncGenerator<Block> {
  /** A run of calls at the end of a page may go on in the next. */
  let held: LogEntry[] = [];
  for await (const { entries, turns, later } of pagesOf(reading)) {
    const isOver = ({ to }: LogTurn): boolean => later === null || (to !== null && to < later);
    const blocks = blocksOf([...held, ...entries], turns.filter(isOver));
    held = later && blocks.at(-1)?.kind === 'calls' ? (blocks.pop()?.entries ?? []) : [];
    yield* blocks;
  }
}

/** `callers` are the agents that it lies within. */
async function* linesOf(reading: Reading, width: number, callers: string[] = []): AsyncGenerator<Line[]> {
  let isFirst = true;
  for await (const block of blocksIn(reading)) {
    const lines = blockLines(block, width, { isOpen: reading.open, project: reading.project });
    // A turn's subagents go above the line that ends it.
    const end = block.kind === 'turn' ? lines.splice(-1) : [];
    yield isFirst ? lines : [[], ...lines];
    isFirst = false;
    const agents = reading.open ? agentsOf(block) : [];
    for (const agent of agents) {
      const { id } = agent;
      if (callers.includes(id)) continue;
      if (agents.length > 1) yield [[], shorten([NESTED, agentLine(agent)], width)];
      const nested = linesOf({ ...reading, agent: id, turns: undefined }, width - NESTED.width, [
        ...callers,
        id,
      ]);
      for await (const rows of nested) yield rows.map((row) => line(NESTED, row));
    }
    yield end;
  }
}

async function printText(reading: Reading): Promise<void> {
  const width = Math.min(MAX_CELLS, process.stdout.columns || MAX_CELLS);
  for await (const lines of linesOf(reading, width))
    await write(lines.map((spans) => `${colouredText(spans).trimEnd()}\n`).join(''));
}

/** One `LogReport`, written a page at a time. */
async function printReport(reading: Reading): Promise<void> {
  const { session, agent = null } = reading;
  const turns = new Map<number, LogTurn>();
  const item = (value: unknown): string => `\n    ${JSON.stringify(value)}`;
  let isOpen = false;
  let count = 0;
  for await (const page of pagesOf(reading)) {
    if (!isOpen)
      await write(
        `{\n  "session": ${JSON.stringify(session)},\n  "agent": ${JSON.stringify(agent)},\n  "entries": [`,
      );
    isOpen = true;
    await write(page.entries.map((entry) => `${count++ > 0 ? ',' : ''}${item(entry)}`).join(''));
    for (const turn of page.turns) turns.set(turn.number, turn);
  }
  await write(`\n  ],\n  "turns": [${[...turns.values()].map(item).join(',')}\n  ]\n}\n`);
}

function turnCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 on.');
  return Number(text);
}

export function register(program: Command): void {
  program
    .command('log')
    .description("print a session's conversation")
    .argument('<id>', "a session's id, a unique prefix of it, or its title")
    .option('--turns <n>', 'only the last turns', turnCount)
    .option('--open', "show each call with its whole command, and each subagent's conversation")
    .option('--agent <id>', "a subagent's conversation, by its id in --json")
    .option('--json', 'print JSON')
    .examples('mishkan-watch log 3f2a --turns 1', 'FORCE_COLOR=1 mishkan-watch log 3f2a --open | less -R')
    .run(async (settings, id: string, options: Options) => {
      const print = options.json ? printReport : printText;
      const read = async (connection: Connection, session: string, held?: Session): Promise<object> => {
        await print({ ...options, connection, session, project: held?.project ?? null });
        return {};
      };
      await askAbout(settings, id, read, read);
    });
}
