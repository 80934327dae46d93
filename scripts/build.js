import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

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
  // piscina starts its threads from a file beside its own source, and the renderer is native and optional.
  external: ['piscina', '@coder/libghostty-vt-node'],
  define: { 'process.env.NODE_ENV': '"production"' },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  plugins: [withoutDevtools],
  logLevel: 'warning',
};

rmSync(join(root, 'dist'), { recursive: true, force: true });
await Promise.all([
  // Split, so that a command loads only the code that it runs.
  build({ ...common, entryPoints: entriesIn('src/cli/bin'), outdir: 'dist/bin', splitting: true }),
  build({ ...common, entryPoints: entriesIn('src/actors/workers'), outdir: 'dist/workers' }),
]);
