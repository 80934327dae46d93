// Preloaded into every process and worker thread, it makes Linux pass for macOS by its name, its lack of /proc and its socket paths.
const fs = require('node:fs');
const Module = require('node:module');
const net = require('node:net');

const MAX_SOCKET_PATH_BYTES = 103;
const READERS = ['access', 'exists', 'lstat', 'open', 'opendir', 'readFile', 'readdir', 'readlink', 'stat'];

Object.defineProperty(process, 'platform', { value: 'darwin' });

/** Has a method see its first argument through `change`. */
function intercept(owner, name, change) {
  const real = owner[name];
  if (!real) return;
  owner[name] = function (first, ...rest) {
    return real.call(this, change(first), ...rest);
  };
  // Such as the hook for util.promisify.
  for (const key of Object.getOwnPropertySymbols(real)) owner[name][key] = real[key];
}

const withoutProc = (path) => (/^\/proc(?:\/|$)/.test(path) ? `/no${path}` : path);
for (const name of READERS) {
  intercept(fs, name, withoutProc);
  intercept(fs, `${name}Sync`, withoutProc);
  intercept(fs.promises, name, withoutProc);
}

function checkLength(address) {
  const [options] = [address].flat();
  const path = typeof options === 'string' ? options : options?.path;
  if (path && Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES)
    throw new Error(`macOS has no room for this socket path: ${path}`);
  return address;
}
intercept(net.Socket.prototype, 'connect', checkLength);
intercept(net.Server.prototype, 'listen', checkLength);

// The SQLite driver picks its binary by platform, and only Linux's can run here.
intercept(Module, '_resolveFilename', (name) =>
  name.replace(/^@libsql\/darwin-(\w+)$/, '@libsql/linux-$1-gnu'),
);

Module.syncBuiltinESMExports();
