import { readFileSync } from 'node:fs';

/** The code of one of the examples in docs/scripting.md. The first is the status line. */
export const exampleFromDocs = (index = 0) =>
  [
    ...readFileSync(new URL('../../docs/scripting.md', import.meta.url), 'utf8').matchAll(
      /```js\n(.*?)```/gs,
    ),
  ][index][1];
