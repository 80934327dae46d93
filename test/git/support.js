import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { FakeSession } from '../support/claude.js';

const realGit = `${execFileSync('sh', ['-c', 'command -v git'])}`.trim();
const SETTINGS = [
  'user.name=test',
  'user.email=test@example.invalid',
  'protocol.file.allow=always',
  'gc.auto=0',
];
let made = 0;

/** Git in a folder of a scratch home. */
export function folderIn(scratch, folder) {
  const path = scratch.path(folder);
  const options = { cwd: path, env: { ...scratch.env }, stdio: 'pipe' };
  const git = (...args) =>
    `${execFileSync(realGit, [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], options)}`.trim();
  const write = (files) =>
    Object.entries(files).forEach(([name, text]) => scratch.write(`${folder}/${name}`, text));
  function commit(message, files = {}) {
    write(files);
    git('add', '-A');
    return git('commit', '--allow-empty', '-m', message);
  }
  return { path, git, write, commit };
}

/** A repository whose first commit has these files; with null, one that has no commit. */
export function repository(scratch, folder, files = { 'a.txt': 'one\n' }) {
  mkdirSync(scratch.path(folder), { recursive: true });
  const repo = folderIn(scratch, folder);
  repo.git('init', '-b', 'main');
  if (files) repo.commit('first', files);
  return repo;
}

export function liveIn(scratch, cwd, status = 'busy') {
  const session = new FakeSession(scratch, { cwd });
  const slot = ++made;
  session.is = (now) => session.register({ slot, status: now, statusUpdatedAt: Date.now() });
  /** Records a shell call around `work`, which gives its output. */
  session.runs = (command, work = () => {}) => {
    const id = `toolu_${++made}`;
    session.append(session.call(id, 'Bash', { command }));
    return session.append(session.result(id, { text: work() ?? '' }));
  };
  return session.append(session.prompt()).is(status);
}

/** Puts a script in front of git, which runs `before` first. Gives the folders in which `status` has run. */
export function spyOnStatus(scratch, before = '') {
  const script = `#!/bin/sh\ncase "$*" in *" status "*) echo "$2" >> "$HOME/statuses"; ${before}\n;; esac\nexec ${realGit} "$@"\n`;
  chmodSync(scratch.write('bin/git', script), 0o755);
  scratch.env.PATH = `${scratch.path('bin')}:${scratch.env.PATH}`;
  scratch.write('statuses', '');
  return () => readFileSync(scratch.path('statuses'), 'utf8').split('\n').slice(0, -1);
}
