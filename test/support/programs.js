import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { basename, dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import jsonPatch from 'fast-json-patch';
import { until } from './until.js';

const manifest = new URL('../../package.json', import.meta.url);
const bins = JSON.parse(readFileSync(manifest, 'utf8')).bin;

export const bin = (name) => fileURLToPath(new URL(bins[name], manifest));

/** Starts a built program in a scratch home. Await it for `{stdout, stderr, exitCode}`. */
export function run(scratch, name, args = [], options = {}) {
  const env = { ...scratch.env, ...options.env };
  const program = scratch.binDir ? `${scratch.binDir}/${name}.js` : bin(name);
  const child = execa(process.execPath, [program, ...args], {
    cwd: scratch.home,
    reject: false,
    maxBuffer: 2 ** 28,
    ...options,
    env,
    extendEnv: false,
  });
  scratch.onCleanup(() => (child.kill(), child));
  return child;
}

/** What a command prints as JSON. Throws if it fails. */
export async function json(scratch, name, args, options) {
  const { stdout, stderr, exitCode } = await run(scratch, name, args, options);
  if (exitCode !== 0) throw new Error(`${name} ${args.join(' ')} exited with ${exitCode}: ${stderr}`);
  return JSON.parse(stdout);
}

export const snapshot = (scratch, args = ['--since', 'all']) =>
  json(scratch, 'mishkan-watch', ['snapshot', ...args]);

/** Connects from inside the socket's folder, since its whole path may be too long under a Mac's $TMPDIR. */
export function connectTo(path) {
  const before = process.cwd();
  process.chdir(dirname(path));
  try {
    return connect(`./${basename(path)}`);
  } finally {
    process.chdir(before);
  }
}

/** A client written against the documented protocol alone. `state` is its snapshot with every delta applied. */
export async function openClient(scratch, { keepFrames = true, onFrame } = {}) {
  const socket = connectTo(scratch.socket);
  await once(socket, 'connect');
  const replies = new Map();
  const client = {
    socket,
    frames: [],
    state: null,
    closed: false,
    send: (request) => socket.write(`${JSON.stringify(request)}\n`),
    /** Resolves to the reply or error frame. */
    request(request) {
      const id = replies.size + 1;
      client.send({ ...request, id });
      return new Promise((resolve) => replies.set(id, resolve));
    },
    /** Resolves to the state once all that is on disk is in it. */
    sync: () => client.request({ op: 'sync' }).then(() => client.state),
    actor: async (name) =>
      (await client.request({ op: 'status' })).result.actors.find((actor) => actor.name === name),
    events: () => client.frames.flatMap((frame) => frame.event ?? []),
  };
  socket.on('close', () => (client.closed = true));
  createInterface({ input: socket })
    .on('error', () => socket.destroy())
    .on('line', (line) => {
      const frame = JSON.parse(line);
      if (keepFrames) client.frames.push(JSON.parse(line));
      if (frame.type === 'snapshot') client.state = frame.state;
      if (frame.type === 'delta') jsonPatch.applyOperation(client.state, frame, keepFrames);
      replies.get(frame.id)?.(frame);
      onFrame?.(frame);
    });
  scratch.onCleanup(() => socket.destroy());
  return client;
}

/** Starts `mishkan-watchd start`, and resolves once it has caught up. */
export async function startDaemon(scratch, args = ['--since', 'all'], options = {}) {
  const daemon = run(scratch, 'mishkan-watchd', ['start', ...args], options);
  let said = '';
  daemon.stderr.on('data', (chunk) => (said += chunk));
  await until(
    () => said.includes('listening'),
    () => `the daemon did not start: ${said}`,
  );
  const client = await openClient(scratch, options);
  await client.sync();
  return { daemon, client };
}

/** The daemon sees all that `work` does at once, however long that takes. */
export async function whileStopped(daemon, work) {
  daemon.kill('SIGSTOP');
  try {
    return await work();
  } finally {
    daemon.kill('SIGCONT');
  }
}

/** The state with every source up. A `sync` can be answered before the supervisor's word that the last one runs. */
export async function settled(client) {
  await client.sync();
  await until(() => Object.values(client.state.sources).every(({ state }) => state !== 'starting'));
  return client.sync();
}

/** Stops whatever daemon serves a scratch home, such as one that a viewer started on demand. */
export const stopDaemon = (scratch, ...args) =>
  execa(process.execPath, [bin('mishkan-watchd'), 'stop', ...args], {
    env: scratch.env,
    extendEnv: false,
    reject: false,
  });
