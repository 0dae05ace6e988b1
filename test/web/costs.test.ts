import { connect } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { MAX_LISTED_FILES } from '../../src/limits.ts'
import { folderWith } from '../api/disk.ts'
import { Daemon, eventually, found, numbered, Peer } from '../peer/stage.ts'
import { fetched, visitorAt } from './visitor.ts'

test('a page that is merely open is no sign of life, and a caller that does not wait for answers is cut off', async () => {
  vi.stubEnv('MESH_SILENCE', '300ms')
  onTestFinished(() => void vi.unstubAllEnvs())
  const ann = await found(new Daemon('ann'))
  const link = (await ann.call('ui', {})).url ?? ''
  await ann.announce('fix')
  const page = visitorAt(link)
  await eventually(async () => {
    await page.call('page.files')
    expect(JSON.stringify(await page.call('members'))).toContain('"gone"')
  })

  const socket = connect(Number(new URL(link).port), '127.0.0.1').on('error', () => undefined)
  socket.write('GET /page.js HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(20))
  let heard = ''
  await new Promise((resolve) => socket.on('data', (data) => (heard += String(data))).on('close', resolve))
  expect(heard.split('HTTP/1.1 200').length - 1).toBeLessThanOrEqual(1)
  expect(await fetched(link, '/page.js')).toMatchObject({ status: 200 })
})

test('the Files view is sent one folder at a time, however much lies under it', async () => {
  const ann = await found(new Peer('ann'))
  const names = ['top.md', 'deep/er/Note.md', ...numbered('wide/', MAX_LISTED_FILES + 1)]
  await ann.call('fs.put', {
    local: folderWith(Object.fromEntries(names.map((name) => [name, 'text']))),
    to: 'docs',
  })
  await ann.call('fs.lock', { path: 'docs/deep/er/Note.md' })
  const at = (path?: string, search?: string) => ann.call('page.files', { path, search })
  expect(await at()).toMatchObject({ folders: [{ path: 'docs', files: names.length }], files: [], total: 1 })
  expect(await at('docs')).toMatchObject({
    file: null,
    folders: [
      { path: 'docs/deep', files: 1, lockedBy: 'ann', states: ['clean'], private: false },
      { path: 'docs/wide', lockedBy: null },
    ],
    files: [{ path: 'docs/top.md' }],
  })
  expect(await at('docs/wide')).toMatchObject({
    files: { length: MAX_LISTED_FILES },
    total: MAX_LISTED_FILES + 1,
  })
  expect(await at('docs', 'note')).toMatchObject({ folders: [], files: [{ path: 'docs/deep/er/Note.md' }] })
  expect(await at('docs/top.md')).toMatchObject({ file: { path: 'docs/top.md' } })
})
