import { chmod, mkdir, readdir, rm } from 'node:fs/promises'
import { build } from 'esbuild'
import { buildPage } from './build-page.mjs'
import { writeLicenses } from './licenses.mjs'

/** @satisfies {import('esbuild').BuildOptions} */
const shared = {
  bundle: true,
  metafile: true,
  platform: 'node',
  target: 'node20',
  outdir: 'dist',
  external: ['level', 'sodium-native'],
}

/**
 * `mesh` starts fastest as one small CommonJS file, and loads the library only to verify an export.
 * @type {import('esbuild').Plugin}
 */
const libraryApart = {
  name: 'library-apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: /src\/index\.ts$/ }, () => ({ path: './index.js', external: true })),
}

/** Commands of `mesh` that it loads only when they are run, each from peer/<name>/main.ts. */
const COMMANDS = ['demo', 'mcp', 'person', 'setup', 'work']

/** @type {import('esbuild').Plugin} */
const commandsApart = {
  name: 'commands-apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^\\.\\./(${COMMANDS.join('|')})/main\\.ts$`) }, ({ path }) => ({
      path: `./${path.split('/')[1]}.js`,
      external: true,
    })),
}

const moduleBanner = {
  js: "#!/usr/bin/env node\nimport { createRequire as bundleRequire } from 'node:module'\nconst require = bundleRequire(import.meta.url)",
}

await mkdir('dist', { recursive: true })
for (const file of await readdir('dist')) if (file.startsWith('part-')) await rm(`dist/${file}`)

const results = await Promise.all([
  buildPage(),
  build({
    ...shared,
    entryPoints: { mesh: 'peer/cli/main.ts' },
    format: 'cjs',
    minify: true,
    outExtension: { '.js': '.cjs' },
    plugins: [libraryApart, commandsApart],
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...shared,
    entryPoints: { 'mesh-relay': 'relay/main.ts' },
    format: 'esm',
    banner: moduleBanner,
  }),
  build({
    ...shared,
    entryPoints: {
      ...Object.fromEntries(COMMANDS.map((name) => [name, `peer/${name}/main.ts`])),
      calendar: 'src/plan/calendar/worker.ts',
    },
    format: 'esm',
    minify: true,
    // The main file of jsonc-parser is UMD, which cannot be bundled.
    mainFields: ['module', 'main'],
    banner: moduleBanner,
  }),
  // Split, so that libp2p is read only when the network starts.
  build({
    ...shared,
    entryPoints: {
      meshl: 'peer/daemon/main.ts',
      index: 'src/index.ts',
      planner: 'src/plan/worker.ts',
      checker: 'src/api/checker/worker.ts',
    },
    format: 'esm',
    splitting: true,
    chunkNames: 'part-[hash]',
    banner: moduleBanner,
  }),
])
writeLicenses(results.map(({ metafile }) => metafile))
await Promise.all(['mesh.cjs', 'meshl.js', 'mesh-relay.js'].map((program) => chmod(`dist/${program}`, 0o755)))
