import { Tracker } from '../sessions/tracker.ts';
import { runSource } from '../source.ts';

runSource((context) => {
  const tracker = new Tracker(context);
  const started = tracker.start();
  return async ({ refresh }) => {
    await started;
    if (refresh) await tracker.scan();
  };
});
