import { driverName } from '../../terminals/list.ts';
import type { Terminal } from '../../model/schema/terminal.ts';
import { baseName, formatElapsed } from '../format.ts';
import { titleOrLabel } from '../model/agents.ts';
import type { View } from '../model/view.ts';
import type { Heading } from '../paint/borders.ts';
import { fit, type Line, line, lineWidth, look, type Part, span, spread, tint } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import type { Widget } from '../page.ts';
import { widthOf } from '../text.ts';
import { table } from '../widgets/table.ts';
import type { TerminalList } from './terminal-list.ts';
import { badgeOf, symbolOf } from './status.ts';

const CARD_ROWS = 3;
const AGE_CELLS = 6;

function driverOf(terminal: Terminal): Part {
  const name = terminal.kind !== 'tmux' && driverName(terminal);
  return name && look.info(`» ${name}`);
}

/** The whole path if it fits, else its last part. */
const folderOf = ({ cwd }: Terminal, room: number): Part =>
  look.dim(cwd && widthOf(cwd) > room ? `…/${baseName(cwd)}` : (cwd ?? '?'));

function nameOf({ host, kind, name, id, driver }: Terminal, view: View): Part {
  const title = kind === 'tmux' && driver && titleOrLabel(view, driver.session);
  return [host && look.info(`${host}:`), name ? look.strong(name) : span(id), title && ` ${title}`];
}

const doingOf = (terminal: Terminal, view: View): Part => [
  badgeOf(terminal, view),
  ' ',
  terminal.command ?? '?',
];

const ageOf = (terminal: Terminal, view: View): Part =>
  look.dim(formatElapsed(view.msSince(terminal.created_at)));

function card(terminal: Terminal, view: View, width: number): Line[] {
  const driver = line(driverOf(terminal));
  const folder = folderOf(terminal, width - 2 - (driver.length > 0 ? lineWidth(driver) + 1 : 0));
  return [
    spread([symbolOf(terminal, view), ' ', nameOf(terminal, view)], ageOf(terminal, view), width),
    fit(['  ', doingOf(terminal, view)], width),
    spread(['  ', folder], driver, width),
  ];
}

const ROWS = table<Terminal>([
  { title: '', width: 1, cell: symbolOf },
  { title: 'name', grow: 2, cell: nameOf },
  {
    title: 'status and command',
    grow: 5,
    cell: (terminal, view, width) => spread(doingOf(terminal, view), driverOf(terminal), width),
  },
  { title: 'folder', grow: 2, from: 70, cell: (terminal, _view, width) => folderOf(terminal, width) },
  { title: 'age', width: AGE_CELLS, align: 'right', cell: ageOf },
]);

/** The list of terminals: cards beside the Live View, or a row each above it. */
export class TerminalListWidget implements Widget {
  readonly id = 'terminals';
  asCards = false;
  focused = true;
  private top = 0;

  constructor(private readonly terminals: TerminalList) {}

  heading(view: View): Heading {
    const { rows, index, all } = this.terminals;
    const { sources, catching_up } = view.state;
    const stale =
      !catching_up &&
      [sources.terminals, sources.panes].some((source) => source && source.state !== 'running');
    return {
      title: 'TERMINALS',
      badge: [look.dim(all ? 'all' : 'active'), stale && look.warn(' ⟳')],
      note: look.dim(index < 0 ? `${rows.length}` : `${index + 1}/${rows.length}`),
      focused: this.focused,
    };
  }

  draw(view: View, { width, height }: Size): Line[] {
    const { rows, index } = this.terminals;
    if (rows.length === 0) return [[look.dim('  none')]];
    const room = Math.max(1, Math.floor(height / this.rowsEach));
    if (index >= 0) this.top = Math.min(index, Math.max(this.top, index - room + 1));
    this.top = Math.max(0, Math.min(this.top, rows.length - room));
    const shown = rows.slice(this.top, this.top + room);
    const entries = shown.map((terminal) =>
      this.asCards ? card(terminal, view, width - 2) : [ROWS.row(terminal, view, width - 2)],
    );
    return entries.flatMap((lines, offset) =>
      lines.map((row) =>
        this.top + offset === index
          ? tint(line(span('┃', { fg: 'focus' }), row, ' '), 'selected')
          : line(' ', row),
      ),
    );
  }

  wheel(_view: View, rows: number): void {
    this.terminals.move(Math.sign(rows));
  }

  click(_view: View, _x: number, y: number): void {
    const index = this.top + Math.floor(y / this.rowsEach);
    if (y >= 0 && index < this.terminals.rows.length) this.terminals.choose(index);
  }

  private get rowsEach(): number {
    return this.asCards ? CARD_ROWS : 1;
  }
}
