import { runSource } from '../source.ts';
import { Census } from '../terminals/census.ts';

// Polled, not watched: a dead host leaves no trace in a file, and a watch on a terminal's folder would wake
// this thread for every line of its output.
const SCAN_MS = 400;
const SCANS_PER_THOROUGH = 25;

runSource(({ config, hub, actor }) => {
  const census = new Census(config);
  let askedFor: string[] = [];
  let sent = '';
  let scans = 0;

  async function scan(thorough: boolean): Promise<void> {
    if (!census.scan(askedFor, thorough)) return;
    const { terminals, problems } = census;
    const news = JSON.stringify([terminals, problems]);
    if (news === sent) return;
    sent = news;
    await Promise.all([hub.publish({ terminals }), hub.report(problems)]);
  }

  actor.every(SCAN_MS * config.pollScale, () => scan(++scans % SCANS_PER_THOROUGH === 0));
  return ({ terminalHomes, refresh }) => {
    const thorough = refresh || !sent || terminalHomes.join('\0') !== askedFor.join('\0');
    askedFor = terminalHomes;
    return thorough ? scan(true) : undefined;
  };
});
