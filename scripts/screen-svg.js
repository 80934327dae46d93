import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';

const [CELL_W, CELL_H, BASELINE, MARGIN] = [8, 17, 13, 12];
const [FOREGROUND, BACKGROUND] = ['#d8dee9', '#0f1117'];
const FONT = `font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="13.3" style="font-variant-emoji:text;font-variant-ligatures:none"`;
const BASIC =
  '2e3440 e06c75 98c379 e5c07b 61afef c678dd 56b6c2 d8dee9 5c6370 ff7b86 b5e890 ffd68a 7cc3ff de9bf5 70d5e0 ffffff'.split(
    ' ',
  );

// Lines and blocks are drawn as shapes, since no font makes them meet.
const BLOCKS = '▁▂▃▄▅▆▇█';
const SHADES = { '░': '.25', '▒': '.5', '▓': '.85' };
/** The line characters that have each arm. */
const ARMS = {
  left: '─━═┐╮┘╯┤╡┬╤┴╧┼╪',
  right: '─━═┌╭└╰├╞┬╤┴╧┼╪',
  up: '│┃║└╰┘╯├╞┤╡┴╧┼╪',
  down: '│┃║┌╭┐╮├╞┤╡┬╤┼╪',
};

const hex = (...channels) => `#${channels.map((value) => value.toString(16).padStart(2, '0')).join('')}`;

function paletteColour(index) {
  if (index < 16) return `#${BASIC[index]}`;
  if (index >= 232) return hex(...Array(3).fill(8 + (index - 232) * 10));
  return hex(
    ...[36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + level * 40),
  );
}

function styleOf(cell) {
  const colour = (value, isRgb, isPalette, otherwise) =>
    isRgb ? hex(value >> 16, (value >> 8) & 255, value & 255) : isPalette ? paletteColour(value) : otherwise;
  const pair = [
    colour(cell.getFgColor(), cell.isFgRGB(), cell.isFgPalette(), FOREGROUND),
    colour(cell.getBgColor(), cell.isBgRGB(), cell.isBgPalette(), BACKGROUND),
  ];
  const [ink, paper] = cell.isInverse() ? pair.reverse() : pair;
  const traits = [
    cell.isBold() && ' font-weight="bold"',
    cell.isItalic() && ' font-style="italic"',
    cell.isDim() && ' opacity=".6"',
  ];
  return { paper, ink: `fill="${ink}"${traits.filter(Boolean).join('')}` };
}

const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;

function shapeOf(char, x, y) {
  if (BLOCKS.includes(char)) {
    const height = Math.round(((BLOCKS.indexOf(char) + 1) * CELL_H) / BLOCKS.length);
    return box(x, y + CELL_H - height, CELL_W, height);
  }
  if (SHADES[char]) return box(x, y + 2, CELL_W, CELL_H - 4);
  const [left, right, up, down] = Object.values(ARMS).map((chars) => chars.includes(char));
  const [midX, midY] = [x + CELL_W / 2, y + (CELL_H - 1) / 2];
  const [fromX, fromY] = [left ? x : midX, up ? y : midY];
  const [width, height] = [(right ? x + CELL_W : midX + 1) - fromX, (down ? y + CELL_H : midY + 1) - fromY];
  const strokes = (heavy, double) => (heavy === char ? [-1, 0, 1] : double.includes(char) ? [-1, 1] : [0]);
  const across = left || right ? strokes('━', '═╡╞╤╧╪').map((step) => box(fromX, midY + step, width, 1)) : [];
  const along = up || down ? strokes('┃', '║').map((step) => box(midX + step, fromY, 1, height)) : [];
  return [...across, ...along].join('');
}

function addTo(groups, key, item) {
  groups.set(key, [...(groups.get(key) ?? []), item]);
}

function rowSvg(line, y) {
  const [papers, shapes, glyphs] = [new Map(), new Map(), new Map()];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const [char, x, { ink, paper }] = [cell.getChars().trim(), column * CELL_W, styleOf(cell)];
    if (paper !== BACKGROUND) addTo(papers, `fill="${paper}"`, box(x, y, CELL_W, CELL_H));
    const shape = char && shapeOf(char, x, y);
    if (shape) addTo(shapes, SHADES[char] ? `${ink} fill-opacity="${SHADES[char]}"` : ink, shape);
    else if (char) addTo(glyphs, ink, { char, x });
  }
  // Every character has its own position, so the columns hold in any font.
  const text = ([ink, cells]) => {
    const chars = cells.map(({ char }) =>
      [...char][0].replace(/[&<>]/, (mark) => `&#${mark.charCodeAt(0)};`),
    );
    return `<text x="${cells.map(({ x }) => x).join(' ')}" y="${y + BASELINE}" ${ink}>${chars.join('')}</text>`;
  };
  const path = ([ink, boxes]) => `<path ${ink} d="${boxes.join('')}"/>`;
  return [...[...papers, ...shapes].map(path), ...[...glyphs].map(text)].join('');
}

/** A screen, as `tmux capture-pane -e` prints it, as an SVG picture. */
export async function screenSvg(captured, { cols, rows }, title) {
  const terminal = new xterm.Terminal({ cols, rows, convertEol: true, allowProposedApi: true });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  await new Promise((resolve) => terminal.write(captured, resolve));
  const body = Array.from({ length: rows }, (_, row) =>
    rowSvg(terminal.buffer.active.getLine(row), row * CELL_H),
  );
  const [width, height] = [cols * CELL_W + 2 * MARGIN, rows * CELL_H + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>${title}</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
<g transform="translate(${MARGIN} ${MARGIN})" shape-rendering="crispEdges" ${FONT}>
${body.join('\n')}
</g>
</svg>
`;
}
