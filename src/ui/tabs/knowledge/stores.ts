import type { CogneeStore } from '../../../model/schema/polled.ts';
import { formatCount, formatElapsed, formatWhen } from '../../format.ts';
import { cogneeStores, distinctName } from '../../model/services.ts';
import type { View } from '../../model/view.ts';
import { framed } from '../../paint/borders.ts';
import { dotted, joined, type Line, line, look, tint } from '../../paint/line.ts';
import { change, sparkline } from '../../widgets/charts.ts';
import { sentences } from '../../widgets/panel.ts';
import { serviceBadge, SYMBOL } from '../../widgets/symbols.ts';
import { TextPanel } from '../../widgets/text-panel.ts';
import { lastIngest } from './operations.ts';

const CARD = { minWidth: 36, maxWidth: 58, height: 5 };

function growth({ nodes, history, status }: CogneeStore): Line {
  const known = history.filter((count) => count !== null);
  const delta = known.length > 1 && change((known.at(-1) ?? 0) - (known[0] ?? 0));
  const chart = known.length > 0 && [sparkline(history, 'knowledge'), status === 'stale' && SYMBOL.stale];
  return joined([[look.strong(formatCount(nodes)), look.dim(' nodes')], chart, delta], '  ');
}

function card(store: CogneeStore, view: View, width: number): Line[] {
  const down = store.status === 'down';
  const name = (down ? look.alarm : look.knowledge)(distinctName(store, cogneeStores(view)));
  const ingest = lastIngest(view, store);
  const status = dotted(
    serviceBadge(store.status),
    store.since && look.dim(formatElapsed(view.msSince(store.since))),
    ingest && look.dim(`ingest ${formatWhen(ingest.ts, view.nowMs)}`),
  );
  const body = [status, growth(store), line(look.dim(store.detail ?? store.url ?? ''))];
  const lines = framed(name, body, width, { fg: down ? 'error' : 'faint' });
  return down ? lines.map((row) => tint(row, 'errorTint')) : lines;
}

const cardsAcross = (width: number): number => Math.max(1, Math.floor((width + 1) / (CARD.minWidth + 1)));

function cards(view: View, width: number): Line[] {
  const stores = cogneeStores(view);
  if (stores.length === 0) {
    return sentences(["Stores that a project's .mcp.json or mishkan/cognee/.env names appear here."], width);
  }
  const across = Math.min(stores.length, cardsAcross(width));
  const cardWidth = Math.min(CARD.maxWidth, Math.floor((width + 1) / across) - 1);
  const lines: Line[] = [];
  for (let first = 0; first < stores.length; first += across) {
    const row = stores.slice(first, first + across).map((store) => card(store, view, cardWidth));
    const lineAt = (y: number): Line[] => row.map((drawn) => drawn[y] ?? []);
    for (let y = 0; y < CARD.height; y++) lines.push(joined(lineAt(y), ' '));
  }
  return lines;
}

/** A line for each store, where cards would crowd out the other panels. */
function rows(view: View): Line[] {
  const stores = cogneeStores(view);
  return stores.map((store) =>
    joined([serviceBadge(store.status), look.knowledge(distinctName(store, stores)), growth(store)], '  '),
  );
}

export function storeLines(view: View): Line[] {
  const lines = cards(view, view.size.width - 2);
  return lines.length > view.size.height / 4 && cogneeStores(view).length > 0 ? rows(view) : lines;
}

export const createStores = (): TextPanel =>
  new TextPanel({ title: 'COGNEE STORES', sources: ['cognee'], lines: storeLines });
