import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { afterAll } from 'vitest';

/** That of /private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T. */
const TMPDIR_BYTES = 56;

const require = createRequire(import.meta.url);
const preload = require.resolve('./as-macos.cjs');
require(preload);
process.env.NODE_OPTIONS = `--require ${JSON.stringify(preload)}`;

// As on a Mac, $TMPDIR is long, ends with a slash and leads through a link.
const root = mkdtempSync(`${tmpdir()}/mw-`);
const real = `${root}/private`.padEnd(TMPDIR_BYTES, '_');
mkdirSync(real);
symlinkSync(real, `${root}/T`);
process.env.TMPDIR = `${root}/T/`;
afterAll(() => rmSync(root, { recursive: true, force: true }));
