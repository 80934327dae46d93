import chalk from 'chalk';
import type { Command } from 'commander';
import { version } from '../../../package.json';
import { plainText } from '../../formats/text.ts';
import { plural } from '../../ui/format.ts';
import { DAEMON } from '../doctor/daemon.ts';
import { fileRules } from '../doctor/files.ts';
import { MACHINE } from '../doctor/machine.ts';
import { type Observations, observe } from '../doctor/observations.ts';
import type { Check, DoctorReport } from '../doctor/report.ts';
import { examples, printJson, settingsFor } from '../program.ts';

const MARKS: Record<Check['status'], string> = {
  ok: chalk.green('✓'),
  info: chalk.dim('○'),
  warn: chalk.yellow('!'),
  fail: chalk.red('✗'),
};

export function diagnose(observed: Observations): DoctorReport {
  const checks = [...MACHINE, ...fileRules(observed), ...DAEMON].flatMap(([name, judge]) =>
    [judge(observed)].flat().map((finding): Check => ({ name, ...finding })),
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
    .addHelpText(
      'after',
      examples('mishkan-watch doctor', `mishkan-watch doctor --json | jq '.checks[] | select(.remedy)'`),
    )
    .action(async ({ json }: { json?: boolean }, command: Command) => {
      const report = diagnose(await observe(settingsFor(command)));
      if (json) printJson(report);
      else console.log(reportText(report));
      if (!report.ok) process.exitCode = 1;
    });
}
