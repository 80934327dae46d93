import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { noticesFor } from './notices.js';
import { PRICES_PACKAGE, writePrices } from './prices.js';
import { writeSchemas } from './schemas.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const entriesIn = (folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`);

// Ink imports its devtools only in development, but the bundler still has to resolve them.
const withoutDevtools = {
  name: 'without-devtools',
  setup(bundler) {
    bundler.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: 'stub' }));
    bundler.onLoad({ filter: /./, namespace: 'stub' }, () => ({ contents: 'export default {};' }));
  },
};

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  minifySyntax: true,
  minifyWhitespace: true,
  // piscina starts its threads from a file beside its own source, and the other two are native and optional.
  external: ['piscina', '@coder/libghostty-vt-node', 'libsql'],
  define: { 'process.env.NODE_ENV': '"production"' },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  plugins: [withoutDevtools],
  metafile: true,
  logLevel: 'warning',
};

const EMIT = 'src/cli/bin/mishkan-emit.ts';
const EMIT_PROGRAM = 'src/cli/emit/program.ts';

/**
 * One small CommonJS file, for what runs every few seconds: it is spared the start of the ES module loader (8 ms) and
 * the parsing of commander. Of all that is loaded on demand it holds only `inlined`; the rest of its program lies beside it.
 */
const lean = ({ entry, outfile, inlined = [], program: [source, built] }) => ({
  ...common,
  format: 'cjs',
  minifyIdentifiers: true,
  banner: {},
  define: {},
  entryPoints: [entry],
  outfile,
  plugins: [
    {
      name: 'little-on-demand',
      setup: (bundler) =>
        bundler.onResolve({ filter: /./ }, ({ kind, path }) => {
          if (kind !== 'dynamic-import' || inlined.some((end) => path.endsWith(end))) return null;
          return { path: path.endsWith(source) ? built : path, external: true };
        }),
    },
  ],
});

const programs = [
  ...entriesIn('src/cli/bin').flatMap((path) => (path === EMIT ? [] : { in: path, out: parse(path).name })),
  { in: EMIT_PROGRAM, out: 'emit-program' },
];

const workers = entriesIn('src/actors/workers').map((path) => ({ in: path, out: parse(path).name }));

const bundles = [
  // Split, so that a command loads only the code that it runs.
  { ...common, entryPoints: programs, outdir: 'dist/bin', splitting: true },
  lean({
    entry: EMIT,
    outfile: 'dist/bin/mishkan-emit.cjs',
    inlined: ['/hook-payload.ts'],
    program: ['emit/program.ts', './emit-program.js'],
  }),
  lean({
    entry: 'src/cli/launcher.ts',
    outfile: 'dist/bin/mishkan-watch.cjs',
    inlined: ['/summary/quick.ts'],
    program: ['bin/mishkan-watch.ts', './mishkan-watch.js'],
  }),
  { ...common, entryPoints: workers, outdir: 'dist/workers', splitting: true },
  { ...common, entryPoints: ['src/index.ts'], outdir: 'dist' },
];

// The compiler is a native optional package, which `npm ci --omit=optional` leaves out. The programs need no types.
async function writeTypes() {
  const args = ['--project', 'tsconfig.types.json'];
  const { failed, all } = await execa('tsc', args, {
    cwd: root,
    preferLocal: true,
    reject: false,
    all: true,
  });
  if (failed) console.warn(`The client's types were not built: ${/^.*error.*$/im.exec(all)?.[0] ?? all}`);
}

/** Gives `BUILD` of src/protocol/build.ts its value, which is the same wherever and whenever one source is built. */
function writeDigest(metafiles) {
  const paths = metafiles.flatMap(({ outputs }) => Object.keys(outputs)).sort();
  const files = paths.map((path) => [join(root, path), readFileSync(join(root, path), 'utf8')]);
  const hash = createHash('sha256');
  for (const [, code] of files) hash.update(code);
  const digest = hash.digest('hex').slice(0, 16);
  for (const [path, code] of files)
    if (code.includes('@BUILD_DIGEST@')) writeFileSync(path, code.replaceAll('@BUILD_DIGEST@', digest));
}

rmSync(join(root, 'dist'), { recursive: true, force: true });
writePrices(join(root, 'dist/listed-prices.js'));
const [metafiles] = await Promise.all([
  Promise.all(bundles.map(async (options) => (await build(options)).metafile)),
  writeSchemas(root, join(root, 'dist/schema')),
  writeTypes(),
]);
writeDigest(metafiles);
writeFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), noticesFor(root, metafiles, [PRICES_PACKAGE]));
