import { formatCount } from '../format.ts';
import type { Dialog, DialogContent } from '../page.ts';
import { line, look, span, spread, tint } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import { Cursor } from '../widgets/cursor.ts';
import { type Motion, moved } from '../widgets/panel.ts';
import { RESERVED_ROWS } from './sizes.ts';

const ROW_CELLS = 34;
const STEPS: Record<string, Motion> = { j: 1, down: 1, k: -1, up: -1 };
const JUMPS: Motion[] = ['pageup', 'pagedown', 'home', 'end'];

/** A value to choose, with null for all of them, how often it occurs, and how it is shown. */
export type Choice = [value: string | null, count: number, name: string];

/** A drop-down list. `done` gets the chosen value, which on Esc is the one that it opened with. */
export class Picker implements Dialog {
  private readonly cursor = new Cursor<Choice>(([value]) => value ?? '');

  constructor(
    private readonly title: string,
    private readonly choices: Choice[],
    private readonly current: string | null,
    private readonly done: (value: string | null) => void,
  ) {
    this.cursor.pin(
      choices,
      choices.findIndex(([value]) => value === current),
    );
  }

  content({ height }: Size): DialogContent {
    const rows = this.cursor.window(this.choices.length, height - RESERVED_ROWS, (index) => {
      const [, count, text] = this.choices[index] ?? [null, 0, ''];
      const chosen = index === this.cursor.index;
      const name = line(chosen ? span('┃', { fg: 'focus' }) : ' ', text);
      return [tint(spread(name, look.dim(formatCount(count)), ROW_CELLS), chosen ? 'selected' : 'surface')];
    });
    return { title: this.title, hint: 'enter chooses', columns: [{ width: ROW_CELLS, rows }] };
  }

  wheel(rows: number): void {
    this.move(Math.sign(rows));
  }

  click(row: number): void {
    const choice = this.choices[this.cursor.owners[row - 1] ?? -1];
    if (choice) this.done(choice[0]);
  }

  press(key: string): void {
    const motion = STEPS[key] ?? JUMPS.find((name) => name === key);
    if (motion) this.move(motion);
    else if (key === 'enter' || key === 'space') this.done(this.choices[this.cursor.index]?.[0] ?? null);
    else if (key === 'esc' || key === 'q') this.done(this.current);
  }

  private move(motion: Motion): void {
    this.cursor.pin(this.choices, moved(this.cursor.index, motion, this.cursor.owners.length));
  }
}
