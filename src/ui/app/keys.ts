import type { View } from '../model/view.ts';
import { dotted, type Line, line, lineWidth, look } from '../paint/line.ts';
import type { Binding } from '../page.ts';

/** Lower than this, the tabs give the footer's row to their panels. */
export const FOOTER_FROM_ROWS = 30;

const GLYPHS: Record<string, string> = { up: '↑', down: '↓', left: '←', right: '→' };

export const labelOf = ({ label, keys }: Binding): string =>
  label ?? keys.map((key) => GLYPHS[key] ?? key).join(' ');

const applies = (binding: Binding, view: View): boolean => binding.when?.(view) ?? true;

export const bindingFor = (bindings: Binding[], key: string, view: View): Binding | undefined =>
  bindings.find((binding) => binding.keys.includes(key) && applies(binding, view));

/** The hints of the keys that work now. The last two, as a rule help and quit, are kept when the others do not all fit. */
export function footer(bindings: Binding[], view: View, width: number, isTyping = false): Line {
  const shown = bindings
    .filter(({ keys: [key = ''] }) => !isTyping || key.length > 1)
    .filter((binding) => binding.hint && bindingFor(bindings, binding.keys[0] ?? '', view) === binding);
  const hints = (): Line =>
    dotted(
      ...shown.map((binding) =>
        line(look.key(labelOf(binding).split(' ')[0] ?? ''), look.dim(` ${binding.hint}`)),
      ),
    );
  while (shown.length > 2 && lineWidth(hints()) > width - 2) {
    const minor = shown.findLastIndex(({ isMinor }) => isMinor);
    shown.splice(minor >= 0 ? minor : -3, 1);
  }
  return line(' ', hints());
}

type AppActions = Record<'help' | 'quit' | 'resync' | 'suspend' | 'switchTheme' | 'switchMouse', () => void>;

/** The keys that work on every page, unless it binds them itself. */
export const appKeys = (app: AppActions): Binding[] => [
  { keys: ['r', 'ctrl+l'], help: 'Fetch the state anew and redraw', run: app.resync },
  { keys: ['T'], help: 'Dark or light theme', run: app.switchTheme },
  { keys: ['M'], help: 'Release the mouse, to select text', run: app.switchMouse },
  { keys: ['ctrl+z'], help: 'Suspend', run: app.suspend },
  { keys: ['?'], help: 'Help', hint: 'help', run: app.help },
  { keys: ['q', 'ctrl+c'], help: 'Quit', hint: 'quit', run: app.quit },
];
