import { expose } from 'comlink';
import { expect, onTestFinished, test } from 'vitest';
import { sourceActor } from '../../src/actors/source.ts';
import { ActorContext } from '../../src/supervisor/context.ts';
import { until } from '../support/until.js';

test('a source polls only once a slow aggregator has said what to poll', async () => {
  const { port1, port2 } = new MessageChannel();
  const answers = [];
  expose({ next: () => new Promise((resolve) => answers.push(resolve)), settled() {} }, port1);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const actor = new ActorContext({ config: { pollScale: 1 }, port: port2 }, stop.signal, {});
  const polled = [];
  await sourceActor(({ pollEvery }) => {
    let projects = [];
    pollEvery(1, () => polled.push(projects));
    return (assignment) => void (projects = assignment.projects);
  })(actor);

  let periods = 0;
  actor.every(1, () => periods++);
  await until(() => periods > 3 && answers.length > 0);
  answers[0]({ version: 1, projects: ['shop'] });
  expect(await until(() => polled[0])).toEqual(['shop']);
});
