import chalk from 'chalk';
import { plainText } from '../../formats/text.ts';
import type { ActorStatus, Status } from '../../protocol/frames.ts';
import { formatCount, formatElapsed, plural } from '../../ui/format.ts';
import { requireDaemon } from '../daemon/connect.ts';
import { type Command, printJson } from '../program.ts';
import { table } from '../table.ts';

const STATES: Record<ActorStatus['state'], string> = {
  starting: chalk.dim('○ starting'),
  running: chalk.green('● running'),
  stale: chalk.yellow('⟳ stale'),
  restarting: chalk.yellow('⟳ restarting'),
  degraded: chalk.red('✗ degraded'),
};

const row = (actor: ActorStatus): string[] => [
  plainText(actor.name),
  STATES[actor.state],
  actor.uptime_ms === null ? '-' : formatElapsed(actor.uptime_ms),
  ...[actor.restarts, actor.timeouts, actor.skipped].map(formatCount),
  plainText(actor.last_error ?? ''),
];

function statusText(status: Status): string {
  const inGroup = (group: string): ActorStatus[] => status.actors.filter((actor) => actor.group === group);
  const branch = (group: string, stem: string, idle: string[] = []): string[][] =>
    [...inGroup(group).map(row), ...idle.map((name) => [plainText(name), chalk.dim('○ idle')])].map(
      ([name, ...cells], index, all) => [
        `${stem}${index === all.length - 1 ? '└─' : '├─'} ${name}`,
        ...cells,
      ],
    );
  const [header = '', ...tree] = table('llrrrrl', [
    ['actor', 'state', 'uptime', 'restarts', 'timeouts', 'skipped', 'last error'],
    ...inGroup('mishkan-watchd').map((actor) => row({ ...actor, name: `├─ ${actor.name}` })),
    ['├─ sources'],
    ...branch('sources', '│  '),
    ...(inGroup('hosts').length > 0 ? [['├─ hosts'], ...branch('hosts', '│  ')] : []),
    ['├─ services'],
    ...branch('services', '│  ', status.idle),
    ['└─ followers', inGroup('followers').length > 0 ? '' : chalk.dim('none')],
    ...branch('followers', '   '),
  ]);
  const facts = [
    `pid ${status.pid}${status.on_demand ? ' (on demand)' : ''}`,
    `up ${formatElapsed(status.uptime_ms)}`,
    `${Math.round(status.rss_bytes / 2 ** 20)} MB`,
    plural(status.viewers, 'viewer'),
    `since ${status.since}`,
  ];
  const problems = status.actors.flatMap(({ name, problems }) =>
    problems.map((text) => `${name}: ${plainText(text)}`),
  );
  return [
    `${chalk.bold('mishkan-watchd')} ${status.version} · ${facts.join(' · ')}`,
    chalk.dim(header),
    ...tree,
    ...(problems.length > 0 ? ['', chalk.yellow('Problems'), ...problems] : []),
  ].join('\n');
}

export function register(program: Command): void {
  program
    .command('status')
    .description("draw the supervisor tree, with each actor's health; exits 1 if no daemon runs")
    .option('--json', 'print JSON')
    .examples('mishkan-watchd status', "mishkan-watchd status --json | jq '.actors[].state'")
    .run(async (settings, { json }: { json?: boolean }) => {
      const { connection } = await requireDaemon(settings.socket);
      const status = await connection.request({ op: 'status' }).finally(() => connection.close());
      if (json) return printJson(status);
      console.log(statusText(status));
    });
}
