import { runSource } from '../source.ts';

runSource(
  ({ hub }) =>
    () =>
      hub.publish({ terminals: {} }),
);
