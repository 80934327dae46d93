import type { HarnessState } from '../../model/schema/harness.ts';
import type { Host } from '../../model/schema/host.ts';
import { formatElapsed, periodOf, plural } from '../../ui/format.ts';
import { downText } from '../../ui/host-text.ts';
import { fail, type Finding, type Findings, ok, warn } from './finding.ts';

/** A smaller difference is not worth telling. */
const CLOCK_FROM_MS = 5000;
/** A machine that is off, asleep or out of reach is nothing broken here. */
const PASSING = ['unreachable', 'silent', 'lost'];
const TRIED_AGAIN = 'It is tried again by itself';

function findingOf(name: string, host: Host, { sessions }: HarnessState): Finding {
  const { state, failure, hostname, version, period, clock_ahead_ms: aheadMs } = host;
  if (state !== 'up') {
    const isBroken = failure && !PASSING.includes(failure.kind);
    return (isBroken ? fail : warn)(`${name}: ${downText(host)}`, failure?.remedy ?? TRIED_AGAIN);
  }
  const count = Object.values(sessions).filter((session) => session.host === name).length;
  const facts = [
    `linked to ${hostname ?? '?'}, version ${version ?? '?'}`,
    `${plural(count, 'session')}${period ? ` (${periodOf(period)})` : ''}`,
  ];
  if (aheadMs !== null && Math.abs(aheadMs) >= CLOCK_FROM_MS)
    facts.push(
      `its clock is ${formatElapsed(Math.abs(aheadMs))} ${aheadMs > 0 ? 'ahead' : 'behind'}, which is allowed for`,
    );
  return ok(`${name}: ${facts.join(', ')}`);
}

/** Nothing where no host is named. */
export const checkHosts = (state: HarnessState): Findings => ({
  hosts: Object.entries(state.hosts).map(([name, host]) => findingOf(name, host, state)),
});
