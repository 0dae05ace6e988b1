import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { verifyExport, type MeshError } from '../../src/index.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { built, found, inStep, pause, Peer, refusal, run, scratch, twoPeers } from '../peer/stage.ts'

async function exported(peer: Peer): Promise<string> {
  return (await peer.call('export', { file: join(scratch(), 'team.meshlog') })).file
}

test('peers that never meet converge by file', async () => {
  const [ann, bob] = await twoPeers()
  await pause(ann, bob)
  await ann.call('post', { body: 'from ann' })
  await bob.call('post', { body: 'from bob' })
  expect(await ann.call('import', { file: await exported(bob) })).toMatchObject({ added: 1 })
  await inStep(ann)
  const file = await exported(ann)
  expect(await bob.call('import', { file })).toMatchObject({ added: 1, pending: 0 })
  expect(await bob.call('import', { file })).toMatchObject({ added: 0 })
  await inStep(ann, bob)

  const auditor = new Peer('cy')
  await auditor.call('init', { name: 'cy' })
  expect(await auditor.call('import', { file })).toMatchObject({ room: { name: 'team', member: false } })
  expect(await auditor.posts()).toEqual(['from ann', 'from bob'])
  expect(await refusal(auditor.call('post', { body: 'hi' }))).toBe('not_member')
})

test('verify refuses an export with a byte changed anywhere, and names the entry or seal', async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('post', { body: 'hello', wait: true })
  const file = await exported(ann)
  const intact = readFileSync(file)
  const lines = intact.toString().split(/(?<=\n)/)
  const misses: string[] = []
  let start = 0
  for (const line of lines) {
    const [tag = '', id = ''] = line.split(' ')
    // Spaces may end a line, so one in place of the last newline changes nothing.
    const length = tag === 'end' ? line.length - 1 : line.length
    const named = ['entry', 'seal'].includes(tag) ? id : ''
    // Each byte around the separators, and every seventh of the rest.
    for (let at = 0; at < length; at += at < 8 || (at > 64 && at < 73) || at > line.length - 12 ? 1 : 7) {
      for (const byte of [line.charCodeAt(at) ^ 1, 0x0a, 0x20].filter(
        (byte) => byte !== line.charCodeAt(at),
      )) {
        writeFileSync(file, intact.with(start + at, byte))
        const said = await verifyExport(file).then(
          () => 'intact',
          ({ code, message }: MeshError) => `${code} ${message}`,
        )
        if (!(said.startsWith('damaged') && said.includes(named)))
          misses.push(`${tag} ${at} ${byte}: ${said}`)
      }
    }
    start += line.length
  }
  expect(misses).toEqual([])
})

test('verify refuses a changed entry or seal whose id was made to fit', async () => {
  const [ann, bob] = await twoPeers()
  await pause(ann)
  await bob.call('post', { body: 'provisional' })
  const file = await exported(bob)
  const lines = readFileSync(file, 'utf8').split('\n')
  const verdicts = new Set<string>()
  for (const [index, line] of lines.entries()) {
    const [tag, , encoded = ''] = line.split(' ')
    const bytes = tag === 'meshlog' ? Buffer.of() : Buffer.from(encoded, 'base64')
    for (let at = index % 5; at < bytes.length; at += 5) {
      const changed = Buffer.from(bytes.with(at, bytes.readUInt8(at) ^ 1))
      writeFileSync(
        file,
        lines.with(index, `${tag} ${sha256(changed)} ${changed.toString('base64')}`).join('\n'),
      )
      verdicts.add(await refusal(verifyExport(file)))
    }
  }
  expect([...verdicts]).toEqual(['damaged'])
})

test('an export with lines missing, doubled or swapped is refused, and importing it changes nothing', async () => {
  const ann = await found(new Peer('ann'))
  for (const body of ['one', 'two']) await ann.call('post', { body, wait: true })
  const file = await exported(ann)
  const lines = readFileSync(file, 'utf8').split(/(?<=\n)/)
  const bob = new Peer('bob')
  await bob.call('init', { name: 'bob' })
  for (const [at, line] of lines.entries()) {
    const moved = lines.toSpliced(at, 1).toSpliced((at + 1) % lines.length, 0, line)
    for (const damaged of [lines.slice(0, at), lines.toSpliced(at, 1), lines.toSpliced(at, 0, line), moved]) {
      writeFileSync(file, damaged.join(''))
      expect(await refusal(bob.call('import', { file }))).toBe('damaged')
    }
  }
  expect(await bob.call('room.list', {})).toEqual({ rooms: [] })
})

test('an export is verified with no home, even after Windows saved it, and replaces no other file', async () => {
  const ann = await found(new Peer('ann'))
  await inStep(ann)
  const file = await exported(ann)
  await ann.call('export', { file })
  writeFileSync(file, `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`)
  const verify = () => run([built('mesh.cjs'), 'verify', file, '--home', join(scratch(), 'none')])
  expect(await verify()).toMatchObject({
    exit: 0,
    out: expect.stringContaining((await ann.status()).settled.hash) as string,
  })
  writeFileSync(file, 'my thesis')
  expect(await refusal(ann.call('export', { file }))).toBe('file_exists')
  expect(await verify()).toMatchObject({
    exit: 1,
    err: expect.stringContaining('not a meshlog export') as string,
  })
})
