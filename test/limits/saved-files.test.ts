import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { LocalFolder } from '../../src/files/local-folder.ts'
import { Daemon, found, jsonLines, Peer, run, scratch } from '../peer/stage.ts'

const withCrlf = (text: string) => text.replaceAll('\n', '\r\n')
const fromNotepad = (text: string) => Buffer.from(`\ufeff${withCrlf(text).trimEnd()}`)
const fromPowerShell = (text: string) => Buffer.from(`\ufeff${withCrlf(text)}`, 'utf16le')
const FORMS = [
  ['Notepad', fromNotepad],
  ["PowerShell's >", fromPowerShell],
] as const

test('batch and a body read what PowerShell wrote, and refuse what they would garble', async () => {
  const ann = await found(new Daemon('ann'))
  const post = (body: string) => `${JSON.stringify({ op: 'post', body })}\n\n`
  const joined = Buffer.concat([
    fromNotepad(post('один')),
    Buffer.from(`\n\ufeff${post('二')}${post('Jose')}`),
    Buffer.from(post('José'), 'latin1'),
  ])
  const { out } = await run(ann.args('batch'), { input: joined })
  expect(jsonLines(out).at(-1)).toMatchObject({ line: 6, error: { code: 'not_text' } })
  await run(ann.args('batch'), { input: fromPowerShell(post('τρία 😀')) })
  await run(ann.args('post', '-'), { input: fromPowerShell('أربعة\nفقط\n\n') })
  expect((await run(ann.args('post', '-'), { input: Buffer.from('José', 'latin1') })).err).toContain(
    'not_text',
  )
  expect(await ann.posts()).toEqual(['один', '二', 'Jose', 'τρία 😀', 'أربعة\nفقط'])
})

function sharedBeside(ignoreFile: Uint8Array) {
  const folder = scratch()
  for (const name of ['notes.md', 'résumé.txt', 'secret.key']) writeFileSync(join(folder, name), name)
  writeFileSync(join(folder, '.meshignore'), ignoreFile)
  const faults = new Set<string>()
  const files = Array.from(new LocalFolder(folder).files((_, error) => faults.add(String(error))))
  return { paths: files.map(({ path }) => path), faults: [...faults] }
}

test.each(FORMS)('an ignore file from %s keeps its files back', (_, save) => {
  expect(sharedBeside(save('résumé.txt\n\n# keys\n*.key\n'))).toEqual({ paths: ['notes.md'], faults: [] })
})

test('nothing is shared beside an ignore file with a pattern that cannot be read', () => {
  const appended = Buffer.concat([Buffer.from('build\n'), Buffer.from('*.key\r\n', 'utf16le')])
  for (const bytes of [appended, Buffer.from('# privé\nrésumé.txt\n', 'latin1')])
    expect(sharedBeside(bytes)).toEqual({
      paths: [],
      faults: [expect.stringMatching(/line 2 of .* is not UTF-8/)],
    })
})

test.each(FORMS)('settings, keys and exports still serve after %s has saved them', async (_, save) => {
  const ann = await found(new Peer('ann'))
  const [next, file] = [join(scratch(), 'next.key'), join(scratch(), 'team.meshlog')]
  await ann.call('key.export-next', { file: next })
  const { entries } = await ann.call('export', { file })
  await ann.stop()
  for (const path of [next, file, join(ann.home, 'home.json'), join(ann.home, 'peer.key')])
    writeFileSync(path, save(readFileSync(path, 'utf8')))
  expect(await ann.call('verify', { file })).toMatchObject({ entries })
  expect(await ann.call('key.rotate', { next, wait: true })).toMatchObject({ settled: true })
})
