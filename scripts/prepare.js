import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';

const { npm_config_global, npm_config_install_links } = process.env;
const root = process.cwd();

// npm would link the package to its temporary clone, delete the clone and report success.
if (
  npm_config_global === 'true' &&
  npm_config_install_links !== 'true' &&
  basename(root).startsWith('git-clone')
) {
  console.error('To install mishkan-watch globally from a git URL, add --install-links to the npm command.');
  process.exit(1);
}

// A global install of a folder or a git URL runs this without having installed the build's tools.
if (!existsSync('node_modules/esbuild')) {
  const local = ['--global=false', '--location=project', `--prefix=${root}`];
  const flags = ['--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund'];
  execFileSync('npm', ['ci', ...local, ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
