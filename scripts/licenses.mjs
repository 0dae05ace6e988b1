import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const INTRODUCTION = `The bundles in this folder, and in web/, hold code of the packages below, unchanged but for bundling.
The source of each is the npm package of that name and version. Where a package offers the Apache License 2.0
without its text, it is used under that licence, which is at the end.`

/** @param {string} folder */
function noticeOf(folder) {
  /** @type {unknown} */
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const { name, version, license } = /** @type {Record<string, string>} */ (manifest)
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[sc]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(folder, file), 'utf8').trim())
  if (texts.length === 0 && !/^Apache-2\.0( OR |$)/.test(license ?? ''))
    throw new Error(`${name} is bundled, but has no licence file to go with it`)
  return [`${name} ${version} (${license})`, ...texts].join('\n\n')
}

/**
 * Bundling drops the licences of what it takes in, so they are gathered beside the bundles.
 * @param {import('esbuild').Metafile[]} metafiles
 */
export function writeLicenses(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [])
  const notices = [...new Set([...new Set(folders)].map(noticeOf))].sort()
  const parts = [INTRODUCTION, ...notices, readFileSync('scripts/apache-2.0.txt', 'utf8')]
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', parts.join(`\n\n${'='.repeat(80)}\n`))
}
