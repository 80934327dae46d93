// Preloaded into a daemon. It notes each run of ps and lsof and each process that is read in /proc, in ~/looks.
// While there is a file ~/ps.sh or ~/lsof.sh, that runs instead. ~/slept has the seconds that /proc/uptime has lost.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const { HOME } = process.env;
const note = (...words) => fs.appendFileSync(`${HOME}/looks`, `${JSON.stringify([Date.now(), ...words])}\n`);

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  if (program !== 'ps' && program !== 'lsof') return spawn(program, args, options);
  note(program, ...args);
  const fault = `${HOME}/${program}.sh`;
  return fs.existsSync(fault) ? spawn('/bin/sh', [fault], options) : spawn(program, args, options);
};

const { openSync, readFileSync } = fs;
fs.openSync = (path, ...rest) => {
  if (path === '/proc/1/stat') note('init');
  return openSync(path, ...rest);
};
fs.readFileSync = (path, ...rest) => {
  const text = readFileSync(path, ...rest);
  if (path !== '/proc/uptime' || !fs.existsSync(`${HOME}/slept`)) return text;
  return `${parseFloat(text) - Number(readFileSync(`${HOME}/slept`, 'utf8'))} 0\n`;
};
syncBuiltinESMExports();
