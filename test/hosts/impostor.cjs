// Stands in for a relay. It greets as a daemon does, with the state and the replies in a folder, and then sends
// whatever is appended to that folder's `out`. With a file `flood`, it sends that for ever.
const { appendFileSync, existsSync, readFileSync } = require('node:fs');
const { createInterface } = require('node:readline');

const file = (name) => `${process.argv[2]}/${name}`;
const read = (name) => (existsSync(file(name)) ? readFileSync(file(name), 'utf8') : '');
const send = (frame) => process.stdout.write(`${JSON.stringify(frame)}\n`);
let sent = read('out').length;

function play() {
  const flood = read('flood');
  if (flood) return process.stdout.write(flood, play);
  const out = read('out');
  const end = out.lastIndexOf('\n') + 1;
  process.stdout.write(out.slice(sent, end), () => setTimeout(play, 20));
  sent = end;
}

createInterface({ input: process.stdin })
  .on('close', () => process.exit())
  .on('line', (line) => {
    appendFileSync(file('heard'), `${line}\n`);
    const { op, id, events } = JSON.parse(line);
    const about = { version: '9.9.9', build: 'other', hostname: 'h', since: '24h', now_ms: Date.now() };
    if (events) process.stdout.write(read('snapshot'));
    send({ type: 'reply', id, result: op === 'about' ? about : JSON.parse(read(op) || 'null') });
    if (events) play();
  });
