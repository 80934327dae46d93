// Preloaded, it sets a program's clock ahead by the milliseconds in the file that CLOCK_AHEAD_FILE names.
const { readFileSync } = require('node:fs');

const RealDate = Date;
const now = () => RealDate.now() + Number(readFileSync(process.env.CLOCK_AHEAD_FILE, 'utf8'));
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [now()])),
  get: (target, key) => (key === 'now' ? now : target[key]),
});
