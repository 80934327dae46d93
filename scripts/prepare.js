import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install of a folder or a git URL runs this without having installed the build's tools.
if (!existsSync('node_modules/esbuild')) {
  const local = ['--global=false', '--location=project', `--prefix=${process.cwd()}`];
  const flags = ['--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', ...local, ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
