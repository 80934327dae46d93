import type { View } from '../model/view.ts';
import type { AppApi } from '../page.ts';
import { type Line, line, lineText, lineWidth, look, span } from '../paint/line.ts';
import type { Detail } from '../widgets/panel.ts';
import { field, TextPanel } from '../widgets/text-panel.ts';
import { detailsOf } from './cache.ts';
import { fieldLines } from './fields.ts';
import { isObject } from '../../formats/json.ts';
import type { Style } from '../paint/theme.ts';
import { wrap } from '../text.ts';

const styleOf = (value: unknown): Style => ({
  fg: typeof value === 'string' ? 'text' : value === null ? 'dim' : 'bright',
});

/** The pieces of a value's JSON, between which a line may break. Null asks for a break. */
function pieces(value: unknown, name: Line, comma: boolean): (Line | null)[] {
  const end = comma && look.dim(',');
  const entries = isObject(value) ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
  if (entries.length === 0) return [line(name, span(JSON.stringify(value) ?? 'null', styleOf(value)), end)];
  const inner = entries.flatMap(([key, item], index) =>
    pieces(item, line(look.info(JSON.stringify(key)), look.dim(': ')), index < entries.length - 1),
  );
  return [null, line(name, look.dim('{')), ...inner, line(look.dim('}'), end)];
}

/** Compact JSON for a panel of few rows: an object starts a line, and its fields run on. */
function jsonLines(value: unknown, width: number): Line[] {
  const lines: Line[] = [];
  let breaks = true;
  for (const piece of pieces(value, [], false)) {
    const last = lines.at(-1) ?? [];
    const indent = lines.length > 0 && '  ';
    if (piece && !breaks && lineWidth(last) + 1 + lineWidth(piece) <= width) last.push(...line(' ', piece));
    else if (piece && lineWidth(piece) + 2 <= width) lines.push(line(indent, piece));
    else if (piece) lines.push(...wrap(lineText(piece), width - 2).map((row) => line(indent, row)));
    breaks = piece === null;
  }
  return lines;
}

/** What Enter opens: the selected row of any list, laid out for reading, or as JSON. */
export class RowDetailPanel extends TextPanel {
  showsJson = false;

  constructor(app: AppApi, selected: (view: View) => Detail | undefined) {
    super({
      title: 'DETAIL',
      empty: 'Select a row to see all that is known of it.',
      badge: (view) => selected(view)?.title,
      note: () => look.dim(`J/K scroll · x ${this.showsJson ? 'text' : 'json'} · z zoom · esc close`),
      contentKey: (view) => `${this.showsJson} ${selected(view)?.title}`,
      lines: (view, { width }) => {
        const detail = selected(view);
        if (!detail) return [];
        const [name, path] = detail.source ?? ['', null];
        if (this.showsJson) return [...field(name, path, width), ...jsonLines(detail.json, width)];
        return (
          detail.lines?.(view, width, detailsOf(app)) ?? [
            ...fieldLines(detail.json, width),
            ...field(name, path, width),
          ]
        );
      },
    });
  }
}
