import { readFileSync } from 'node:fs';

/** The code of one of the examples in docs/protocol.md. The first is the status line. */
export const exampleFromDocs = (index = 0) =>
  [...readFileSync(new URL('../../docs/protocol.md', import.meta.url), 'utf8').matchAll(/```js\n(.*?)```/gs)][
    index
  ][1];
