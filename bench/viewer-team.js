import { bash, liveSession, spawnAgent } from '../test/ui/support.js';

let made = 0;

/** A call and its result: two events, with the request's. One in fifty fails. */
export const work = (writer) =>
  bash(
    writer,
    `npm test -- cart/case-${++made}.test.ts`,
    made % 50 === 0 ? { error: true, text: 'Exit code 1' } : {},
  );

/** Ten live sessions with two running agents each, and full rings. Returns the writers of their transcripts. */
export function team(scratch) {
  return Array.from({ length: 10 }, (_, index) => {
    const session = liveSession(scratch, `project-${index % 4}`, { title: `Task ${index}` });
    const writers = [session, spawnAgent(session, 'reviewer'), spawnAgent(session, 'tester')];
    for (const writer of writers) writer.append(...Array.from({ length: 50 }, () => work(writer)).flat());
    return writers;
  }).flat();
}
