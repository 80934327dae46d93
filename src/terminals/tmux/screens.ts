import { randomUUID } from 'node:crypto';

export interface PaneScreen {
  title: string;
  text: string;
}

/** No pane can print this, as none can know it. */
const SEPARATOR = randomUUID();

/** One command line that captures several panes of a server. */
export const captureArgs = (ids: string[]): string[] =>
  ids.flatMap((id) => {
    const heading = ['display-message', '-p', '-t', id, `${SEPARATOR}#{pane_id} #{pane_title}`];
    return [...heading, ';', 'capture-pane', '-p', '-t', id, ';'];
  });

export function parseCaptures(output: string): Map<string, PaneScreen> {
  const parts = output.split(SEPARATOR).map((part) => /^(%\d+) (.*)\n([^]*)$/.exec(part) ?? []);
  return new Map(parts.flatMap(([, id, title = '', text = '']) => (id ? [[id, { title, text }]] : [])));
}
