import { Chalk } from 'chalk';
import type { Coroutine } from './simulation.ts';
import { COLS, type DemoTerminal, ROWS } from './terminal.ts';

// What the programs in the demo's terminals print. They are in full colour, whatever the viewer's terminal can show.
const paint = new Chalk({ level: 3 });
const CLEAR = '\x1b[H\x1b[2J';
const CLEAR_LINE = '\r\x1b[2K';
const FULL_SCREEN = '\x1b[?1049h\x1b[?25l';

export const PROMPT = `${paint.bold.green('demo')} ${paint.blue('~/code/demo-shop')} $ `;

const SUITES = [
  'cart/items',
  'cart/discount',
  'cart/total',
  'checkout/address',
  'checkout/payment',
  'money/format',
  'tax/rates',
  'tax/税率',
];

const bar = (share: number, width: number): string =>
  paint.cyan('━'.repeat(Math.round(share * width))) +
  paint.dim('─'.repeat(width - Math.round(share * width)));

export function* testRun(terminal: DemoTerminal, passes: boolean): Coroutine {
  const { sim } = terminal;
  terminal.print(
    `${CLEAR}${PROMPT}npm test\n\n${paint.inverse.cyan.bold(' RUN ')} ${paint.dim('demo-shop')}\n\n`,
  );
  let tests = 0;
  for (const [index, suite] of SUITES.entries()) {
    for (const [frame, spinner] of [...'⠋⠙⠸⠴'].entries()) {
      terminal.print(
        `${CLEAR_LINE} ${paint.yellow(spinner)} ${bar((index + frame / 4) / SUITES.length, 30)} ${suite}`,
      );
      yield 350;
    }
    const count = 6 + ((index * 7) % 13);
    const mark = passes || suite !== 'cart/total' ? paint.green('✓') : paint.red('✗');
    tests += count;
    terminal.print(
      `${CLEAR_LINE} ${mark} ${paint.dim('test/')}${suite}.test.js ${paint.dim(`(${count} tests)`)} ${paint.yellow(`${sim.between(8, 340)}ms`)}\n`,
    );
  }
  const failure = `\n${paint.bgRed.bold(' FAIL ')} cart/total › rounds once, at the end\n   ${paint.green('- 59.97')}\n   ${paint.red('+ 59.96')}\n`;
  const tally = passes
    ? paint.green.bold(`${tests} passed`)
    : `${paint.red.bold('1 failed')} | ${paint.green.bold(`${tests - 1} passed`)}`;
  terminal.print(`${passes ? '' : failure}\n ${paint.dim('Tests')}  ${tally}\n\n${PROMPT}`);
}

const REQUESTS = [
  ['GET', '/cart', 200],
  ['GET', '/api/products?page=2', 200],
  ['GET', '/assets/cart.css', 304],
  ['POST', '/api/cart/items', 201],
  ['PUT', '/api/cart/items/42', 200],
  ['POST', '/api/checkout', 200],
  ['GET', '/api/tax/rates', 200],
  ['POST', '/api/coupons', 422],
] as const;

export function* devServer(terminal: DemoTerminal): Coroutine {
  const { sim } = terminal;
  terminal.print(`\n  ${paint.bold.magenta('demo-shop')} ${paint.dim('ready in')} 412 ms\n\n`);
  while (terminal.running) {
    const [method, path, status] = sim.pick(REQUESTS);
    const colour = status >= 400 ? paint.red : status >= 300 ? paint.cyan : paint.green;
    const ms = sim.between(2, 120);
    const time = paint.dim(new Date(sim.nowMs).toTimeString().slice(0, 8));
    terminal.print(
      `${time} ${paint.bold(method.padEnd(4))} ${path.padEnd(24)} ${colour(status)} ${`${ms}`.padStart(4)} ms ${paint.hex('#5f87af')('▇'.repeat(ms / 8))}\n`,
    );
    yield sim.between(200, 1400);
  }
}

/** A full-screen chart that scrolls a column at a time. */
export function* loadTest(terminal: DemoTerminal): Coroutine {
  const { sim } = terminal;
  const width = COLS - 8;
  const height = ROWS - 6;
  const sample = (tick: number): number => 0.5 + 0.28 * Math.sin(tick / 7) + sim.between(-14, 14) / 100;
  const samples = Array.from({ length: width }, (_, tick) => sample(tick));
  terminal.print(FULL_SCREEN);
  for (let tick = width; terminal.running; tick++) {
    const latest = sample(tick);
    samples.push(latest);
    samples.shift();
    const chart = Array.from({ length: height }, (_, row) => {
      const level = height - 1 - row;
      const cells = samples.map(
        (share) => ' ▁▂▃▄▅▆▇█'[Math.max(0, Math.min(8, Math.round((share * height - level) * 8)))],
      );
      const axis = paint.dim(`${level % 3 === 0 ? level * 10 : ''} │`.padStart(6));
      return axis + paint.rgb(60 + level * 11, 210 - level * 7, 190 - level * 6)(cells.join(''));
    });
    const title = paint.inverse.bold(' Load test (demo)  POST /invoices'.padEnd(COLS - 1));
    const figures = ` p95 ${paint.bold.yellow(Math.round(latest * height * 10))} ms   ${paint.bold.green(sim.between(820, 910))} requests/s   ${paint.bold('0')} errors\x1b[K`;
    terminal.print(`\x1b[H${[title, '', figures, '', ...chart].join('\n')}`);
    // Few frames during the history: nobody sees them, and they would be most of the demo's disk use.
    yield sim.live ? 700 : 15_000;
  }
}

export function* linkCheck(terminal: DemoTerminal): Coroutine {
  for (const page of ['index', 'install', 'checkout', 'invoices', 'changelog']) {
    terminal.print(`${paint.green('ok')}     docs/${page}.md\n`);
    yield 600;
  }
  terminal.print(
    `${paint.red.bold('broken')} docs/tax.md:14 → ${paint.underline('rates.md#zones')}\n\n1 of 212 links is broken.\n`,
  );
  terminal.exit(1);
}
