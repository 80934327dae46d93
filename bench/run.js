import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { Scratch } from '../test/support/scratch.js';

// Usage: node bench/run.js cases|soak [NAME...]. Each file there exports `default async ({ scratch, report }) => {}`.
const [folder, ...named] = process.argv.slice(2);
const all = readdirSync(new URL(folder, import.meta.url)).map((name) => name.replace(/\.js$/, ''));
const wanted = named.length > 0 ? named : all;
const unknown = wanted.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`No such case: ${unknown.join(', ')}. There are: ${all.join(', ')}`);
  process.exit(2);
}

let misses = 0;

/** Prints one figure. With `atMost` or `atLeast`, it is held against that target. */
function report(label, value, unit, { atMost, atLeast } = {}) {
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const target = atMost !== undefined ? `≤ ${atMost}` : atLeast !== undefined ? `≥ ${atLeast}` : null;
  const figure = value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  if (!met) misses++;
  console.log(
    `  ${label.padEnd(62)} ${`${figure} ${unit}`.padStart(14)}  ${target ? `${met ? 'ok  ' : 'MISS'} ${target}` : ''}`,
  );
}

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of wanted) {
  console.log(`\n${name}`);
  const homes = [];
  const scratch = () => {
    const home = new Scratch();
    // Few users have extra certificates, and Node reads them at every start.
    delete home.env.NODE_EXTRA_CA_CERTS;
    homes.push(home);
    return home;
  };
  try {
    await (await import(`./${folder}/${name}.js`)).default({ scratch, report });
  } finally {
    for (const home of homes) await home.remove();
  }
}
console.log(`\n${misses === 0 ? 'Every target was met.' : `${misses} missed.`}`);
process.exitCode = misses === 0 ? 0 : 1;
