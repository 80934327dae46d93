import { devNull } from 'node:os';
import chalk from 'chalk';
import { version } from '../../../package.json';
import { plainText } from '../../formats/text.ts';
import { BUILD } from '../../protocol/build.ts';
import { plural } from '../../ui/format.ts';
import { askDaemon, checkDaemon, checkSocket } from '../doctor/daemon.ts';
import { checkFiles, checkState } from '../doctor/files.ts';
import type { Findings } from '../doctor/finding.ts';
import { checkMachine } from '../doctor/machine.ts';
import type { Check, DoctorReport } from '../doctor/report.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';

const MARKS: Record<Check['status'], string> = {
  ok: chalk.green('✓'),
  info: chalk.dim('○'),
  warn: chalk.yellow('!'),
  fail: chalk.red('✗'),
};

/** It leaves nothing behind and starts no daemon. */
async function examine(settings: Settings): Promise<Findings> {
  const answer = await askDaemon(settings.socket);
  // The state of another build's daemon may have another shape.
  const isOwnBuild = !(answer instanceof Error) && answer?.build === BUILD;
  return {
    ...(await checkMachine()),
    ...(await checkFiles(settings.config)),
    ...(await checkState(isOwnBuild ? settings : { ...settings, socket: devNull })),
    socket: checkSocket(settings, answer),
    daemon: checkDaemon(settings.config, answer),
  };
}

export function reportOf(findings: Findings): DoctorReport {
  const checks = Object.entries(findings).flatMap(([name, found]) =>
    [found].flat().map((finding): Check => ({ name, ...finding })),
  );
  return { ok: checks.every(({ status }) => status !== 'fail'), version, checks };
}

function reportText({ checks }: DoctorReport): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  return [
    chalk.bold(`mishkan-watch ${version}`),
    ...checks.flatMap(({ name, status, detail, remedy }) => [
      `${MARKS[status]} ${name.padEnd(width)}  ${plainText(detail)}`,
      ...(remedy ? [chalk.dim(`  ${' '.repeat(width)}  → ${plainText(remedy)}`)] : []),
    ]),
    '',
    count('fail') + count('warn') === 0
      ? 'All is well.'
      : `${plural(count('fail'), 'failure')}, ${plural(count('warn'), 'warning')}.`,
  ].join('\n');
}

export function register(program: Command): void {
  program
    .command('doctor')
    .description('say what was found where, and how to mend each miss; exits 1 if something is broken')
    .option('--json', 'print JSON')
    .examples('mishkan-watch doctor', `mishkan-watch doctor --json | jq '.checks[] | select(.remedy)'`)
    .run(async (settings, { json }: { json?: boolean }) => {
      const report = reportOf(await examine(settings));
      if (json) printJson(report);
      else console.log(reportText(report));
      if (!report.ok) process.exitCode = 1;
    });
}
