// Preloaded into the tests and all that they start: some threads pause before they tell another anything, as on a
// loaded machine. A race that rarely shows then shows often.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { Socket } = require('node:net');
const { MessagePort } = require('node:worker_threads');

const SLOW_THREAD_SHARE = 0.35;
const MAX_PAUSE_MS = 120;
/** So that a thread with thousands of messages still gets through them. */
const MAX_PAUSES_A_SECOND = 5;

const neverSet = new Int32Array(new SharedArrayBuffer(4));
let recentMs = [];

function pause() {
  recentMs = recentMs.filter((ms) => Date.now() - ms < 1000);
  if (recentMs.length >= MAX_PAUSES_A_SECOND) return;
  recentMs.push(Date.now());
  Atomics.wait(neverSet, 0, 0, Math.random() * MAX_PAUSE_MS);
}

if (Math.random() < SLOW_THREAD_SHARE) {
  for (const [owner, name] of [
    [MessagePort.prototype, 'postMessage'],
    [Socket.prototype, '_writeGeneric'],
    [fs, 'appendFileSync'],
    [fs, 'writeFileSync'],
    [fs, 'renameSync'],
  ]) {
    const real = owner[name];
    owner[name] = function (...args) {
      pause();
      return real.apply(this, args);
    };
  }
  syncBuiltinESMExports();
}
