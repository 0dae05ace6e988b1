import { rm } from 'node:fs/promises'
import { build } from 'esbuild'

export async function buildPage() {
  await rm('dist/web', { recursive: true, force: true })

  // Split, so that the editor and the plans' cryptography are fetched only when they are needed.
  return build({
    bundle: true,
    metafile: true,
    entryPoints: {
      page: 'peer/web/page/main.tsx',
      guest: 'peer/web/page/guest.tsx',
      calendar: 'peer/web/page/plan/calendar-worker.ts',
      style: 'peer/web/page/style/style.css',
      icon: 'peer/web/page/icon.svg',
    },
    outdir: 'dist/web',
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    minify: true,
    splitting: true,
    chunkNames: 'part-[hash]',
    loader: { '.svg': 'copy' },
  })
}
