import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { packagesIn } from './imports.ts'

/** The scripts run these, and nothing imports them. */
const TOOLS = ['oxlint', 'oxlint-tsgolint', 'typescript', '@types/node']

test('the manifest lists each package that the source imports, and no other', () => {
  const imported = execFileSync('git', ['ls-files', '*.ts', '*.tsx', '*.mjs', ':!bench'], {
    encoding: 'utf8',
  })
    .trim()
    .split('\n')
    .flatMap((file) => packagesIn(readFileSync(file, 'utf8')))
    .filter((name) => name !== manifest.name)
  const listed = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies })
  const types = listed.filter((name) => imported.some((used) => name === `@types/${used}`))
  expect(new Set(listed)).toEqual(new Set([...imported, ...types, ...TOOLS]))
})

test('the lockfile names no registry', () => {
  expect(readFileSync('package-lock.json', 'utf8').match(/"resolved".*/g)).toBeNull()
})
