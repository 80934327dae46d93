import { InvalidArgumentError, Option } from 'commander';
import { plainText } from '../../formats/text.ts';
import { spanMs } from '../../model/since.ts';
import { reportOf } from '../../ui/notify/text.ts';
import { withReplica } from '../daemon/follow.ts';
import { UserError } from '../errors.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { awaitVerdict } from '../wait/await-verdict.ts';
import { type Goal, Waiter } from '../wait/waiter.ts';

/** As that of `timeout`. */
const TIMED_OUT = 124;
/** The longest that a timer of Node can run. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

interface WaitOptions extends Goal {
  timeout?: number;
  json?: boolean;
}

function timeoutMs(value: string): number {
  const ms = spanMs(/\d$/.test(value) ? `${value}s` : value);
  if (ms <= MAX_TIMEOUT_MS) return ms;
  throw new InvalidArgumentError('Give a span such as 30s, 10m or 2h, of at most 24d.');
}

async function wait(settings: Settings, wanted: string[], options: WaitOptions): Promise<void> {
  const waiter = new Waiter(wanted.map(plainText), options, performance.timeOrigin);
  process.exitCode = await withReplica(settings, async (replica) => {
    const verdict = await awaitVerdict(replica, waiter, options.timeout);
    if (!verdict) {
      console.error('mishkan-watch: timed out');
      return TIMED_OUT;
    }
    if ('reason' in verdict) throw new UserError(verdict.reason);
    const report = reportOf(verdict.occasion, Object.keys(replica.state?.sessions ?? {}));
    if (options.json) printJson(report);
    else console.log('%s', `${report.session}  ${report.kind}  ${report.title}: ${report.body}`);
    return verdict.exitCode;
  });
}

export function register(program: Command): void {
  program
    .command('wait')
    .description('return when a session needs you or is done; exit 1 if that cannot come, 124 on the timeout')
    .argument('[id...]', 'ids, unique prefixes or titles (default: whichever session is next)')
    .addOption(new Option('--until <state>', 'only for one of the two').choices(['done', 'waiting']))
    .option('--timeout <span>', 'give up after a span such as 30s, 10m or 2h', timeoutMs)
    .option('--ignore-pending', 'take a finished turn as done although background work goes on')
    .option('--json', 'print JSON')
    .examples('mishkan-watch wait', 'mishkan-watch wait 3f2a --until done --timeout 30m && npm test')
    .run(wait);
}
