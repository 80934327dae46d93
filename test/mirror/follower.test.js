import { expect, test } from 'vitest';
import { follow } from './support.js';

/** Gives one entry a reading. Once they are used up it gives `last`, if that is set. */
class FakeSource {
  entries = [];
  position = 0;
  wake = () => {};
  firstSize = () => ({ cols: 80, rows: 1 });
  watch = (wake) => (this.wake = wake);

  read() {
    const entries = this.entries.slice(this.position, this.position + 1);
    this.position += entries.length;
    if (this.last && entries.length === 0) return this.last;
    return { status: 'read', entries, position: this.position, end: this.entries.length };
  }

  add(type, ...data) {
    for (const item of data) this.entries.push({ seq: this.entries.length, type, data: item });
    this.wake();
    return this;
  }
}

/** Its one row is everything that it was fed. */
class FakeRenderer {
  reset = () => void (this.text = '');
  feed = (steps) => void (this.text += steps.join(''));
  snapshot = () => ({ cols: 80, rows: 1, lines: [[{ text: this.text }]] });
}

const frames = (view) => view.updates.filter(({ patch }) => patch);

test('history shows as progress, and the first screen is the latest', async () => {
  const view = follow(new FakeSource().add('output', ...'abcd'), new FakeRenderer());
  await expect.poll(view.text).toBe('abcd\n');
  expect(view.updates[0]).toMatchObject({ log: { status: 'replaying', progress: 0.25 }, patch: null });
  expect(frames(view)).toMatchObject([{ log: { status: 'live', seq: 3, progress: null } }]);
});

test('a burst costs frames, never output', async () => {
  const source = new FakeSource();
  const view = follow(source, new FakeRenderer());
  await expect.poll(view.text).toBe('\n');
  const startedAt = performance.now();
  source.add('output', ...'x'.repeat(2000));
  await expect.poll(view.text).toBe(`${'x'.repeat(2000)}\n`);
  expect(frames(view).length).toBeLessThanOrEqual(2 + (performance.now() - startedAt) / 10);
});

test('the last screen stays through exit and collection', async () => {
  const source = new FakeSource().add('output', 'bye');
  const view = follow(source, new FakeRenderer());
  await expect.poll(() => view.log?.status).toBe('live');
  source.add('exit', null);
  await expect.poll(() => view.log.status).toBe('ended');
  source.last = { status: 'collected' };
  source.wake();
  await expect.poll(() => view.log.status).toBe('collected');
  expect([view.text(), frames(view).length]).toEqual(['bye\n', 1]);
});

test('a fault in the renderer ends the follower, for its supervisor to restart', async () => {
  const renderer = Object.assign(new FakeRenderer(), { feed: () => Promise.reject(new Error('broken')) });
  await expect(follow(new FakeSource().add('output', 'a'), renderer).done).rejects.toThrow('broken');
});
