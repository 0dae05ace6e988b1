import fs, { readdirSync, readFileSync, rmSync, writeFileSync, type StatsFs } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { Level } from 'level'
import { expect, onTestFinished, test, vi } from 'vitest'
import { DERIVED, keys } from '../../src/engine/layout.ts'
import { under } from '../../src/store/room-store.ts'
import { editorOn } from '../api/live-editor.ts'
import { oneSharer, Sharer, twoSharers } from '../api/sharer.ts'
import {
  eventually,
  found,
  gather,
  inStep,
  numbered,
  pause,
  Peer,
  postAll,
  refusal,
  resume,
  threePeers,
} from '../peer/stage.ts'

function storeOf({ home }: Peer): string {
  const { rooms } = JSON.parse(readFileSync(join(home, 'home.json'), 'utf8')) as { rooms: [{ id: string }] }
  return join(home, 'rooms', rooms[0].id)
}

async function withStore(peer: Peer, change: (db: Level) => Promise<void>): Promise<void> {
  await peer.stop()
  const db = new Level(storeOf(peer))
  await change(db).finally(() => db.close())
}

const SNAPSHOT = { gte: DERIVED, lt: `${DERIVED}\x7f` }

test('a deleted snapshot is folded again', async () => {
  const ann = await found(new Peer('ann'))
  await postAll(ann, numbered('post', 1200))
  await ann.announce('fix')
  await ann.call('claim', { ref: 'fix' })
  await ann.stop()
  await inStep(ann)
  const seen = async () => [(await ann.status()).settled, await ann.task('fix'), await ann.call('verify', {})]
  const before = await seen()
  await withStore(ann, (db) => db.clear(SNAPSHOT))
  expect(await seen()).toEqual(before)
})

test('a snapshot that the log does not fold to is reported by verify, and rebuilt', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('fix', { priority: 7, wait: true })
  await withStore(ann, async (db) => {
    for await (const [key, value] of db.iterator(SNAPSHOT))
      await db.put(key, value.replace('"priority":7', '"priority":8'))
  })
  expect(await refusal(ann.call('verify', {}))).toBe('damaged')
  expect(await ann.task('fix')).toMatchObject({ priority: 7 })
  expect(await ann.status()).toMatchObject({ canSettle: true })
})

test('an unreadable snapshot is rebuilt as the peer starts, and it goes on voting', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('fix', { wait: true })
  await withStore(ann, async (db) => {
    for await (const key of db.keys(SNAPSHOT)) await db.put(key, '{"cut sho')
  })
  expect(await ann.call('claim', { ref: 'fix' })).toMatchObject({ settled: true })
  expect(await ann.call('room.repair', {})).toMatchObject({ wasDamaged: false, setAside: [] })
})

function overwriteTables(store: string): void {
  for (const name of readdirSync(store).filter((file) => /\.(ldb|log)$/.test(file))) {
    const bytes = readFileSync(join(store, name))
    writeFileSync(join(store, name), bytes.fill(0xff, bytes.length >> 2, bytes.length >> 1))
  }
}

const DAMAGE: Record<string, (peer: Peer) => unknown> = {
  'is gone': (peer) => rmSync(storeOf(peer), { recursive: true }),
  'lost its CURRENT file': (peer) => rmSync(join(storeOf(peer), 'CURRENT')),
  'lost a seal': (peer) => withStore(peer, (db) => db.del(keys.block(3))),
  'is partly overwritten': async (peer) => {
    // Opening it turns LevelDB's journal into a table.
    await withStore(peer, () => Promise.resolve())
    overwriteTables(storeOf(peer))
  },
}

test.each(Object.entries(DAMAGE))(
  'a store that %s is reported, and refilled from peers as the same peer',
  async (_, damage) => {
    const [ann, bob, cy] = await threePeers()
    await postAll(bob, numbered('post ', 500))
    await inStep(ann, bob, cy)
    const { id, peer } = await cy.call('whoami', {})
    await cy.stop()
    await damage(cy)
    await expect(cy.call('verify', {})).rejects.toMatchObject({
      code: 'damaged',
      hint: expect.stringContaining('mesh room repair') as string,
    })

    expect(await cy.call('room.repair', {})).toMatchObject({ wasDamaged: true, stranded: 0 })
    await cy.call('post', { body: 'back', wait: true })
    await inStep(ann, bob, cy)
    expect(await cy.call('whoami', {})).toMatchObject({ id, peer })
    expect(await cy.posts()).toEqual([...numbered('post ', 500), 'back'])
    expect(await cy.findings()).toContain('home_moved')
    await cy.call('verify', {})
  },
)

test('a repair keeps what only this peer had, even if it follows a seal that must be fetched first', async () => {
  const [ann, bob] = await gather(new Sharer('ann'), new Sharer('bob'))
  await ann.call('post', { body: 'shared', wait: true })
  await inStep(ann, bob)
  const lost = bob.room.engine.replica.ledger.head.number
  await pause(bob)
  await bob.put('mine.txt', 'only here')
  await withStore(bob, (db) => db.put(keys.block(lost), 'rubbish'))
  await resume(bob)
  expect(await bob.call('room.repair', {})).toMatchObject({ stranded: 0 })
  await eventually(async () => expect(await ann.cat('mine.txt')).toBe('only here'))
})

test('a damaged room does not keep the others shut', async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('room.create', { name: 'other' })
  await ann.stop()
  rmSync(storeOf(ann), { recursive: true })
  expect(await refusal(ann.call('post', { body: 'hello', room: 'team' }))).toBe('damaged')
  expect(await ann.call('post', { body: 'hello', room: 'other' })).toMatchObject({ settled: true })
})

test('a write that the disk refuses is an error, and the peer goes on by itself without it', async () => {
  const ann = await oneSharer()
  const full = Object.assign(new Error('IO error: No space left on device'), { code: 'LEVEL_IO_ERROR' })
  vi.spyOn(ann.room.store, 'write').mockImplementation((_, done) => setImmediate(done, full))
  await expect(ann.call('post', { body: 'refused' })).rejects.toMatchObject({
    code: 'disk',
    message: full.message,
  })
  await eventually(() => ann.call('post', { body: 'taken' }))
  expect(await ann.posts()).toEqual(['taken'])
})

const journalOf = (peer: Peer) =>
  join(storeOf(peer), readdirSync(storeOf(peer)).find((name) => name.endsWith('.log')) ?? '')

const FORGETTING: Record<string, (peer: Peer) => unknown> = {
  'is gone': (peer) => rmSync(journalOf(peer)),
  'is garbled': (peer) => {
    const bytes = readFileSync(journalOf(peer))
    writeFileSync(journalOf(peer), bytes.fill(0xff, bytes.indexOf('latest'), bytes.indexOf('latest') + 4))
  },
}

test.each(Object.entries(FORGETTING))('a peer whose journal %s does not vote', async (_, damage) => {
  const ann = await found(new Peer('ann'))
  await ann.stop()
  await ann.call('post', { body: 'latest', wait: true })
  await ann.stop()
  damage(ann)
  expect(await ann.call('post', { body: 'another' })).toMatchObject({ settled: false })
  expect(await ann.findings()).toContain('home_moved')
})

async function loseLastSeal(db: Level): Promise<void> {
  const [last = ''] = await db.keys({ ...under(keys.blocks), reverse: true, limit: 1 }).all()
  await db.del(last)
}

test('a lost last seal is not forgotten by folding the snapshot again', async () => {
  const [ann, bob] = await twoSharers()
  await bob.call('post', { body: 'latest', wait: true })
  await ann.stop()
  await withStore(bob, loseLastSeal)
  expect(await refusal(bob.status())).toBe('damaged')
})

test('a voter that has lost what it voted for reports damage', async () => {
  const ann = await oneSharer()
  await ann.call('post', { body: 'latest', wait: true })
  await withStore(ann, (db) => loseLastSeal(db).then(() => db.clear(SNAPSHOT)))
  await eventually(async () => expect(await refusal(ann.status())).toBe('damaged'))
})

test('a repair keeps what was settled after a recovery', async () => {
  const [ann] = await twoSharers()
  await withStore(ann, (db) => db.put(keys.doubt, '{}'))
  await ann.call('room.recover', {})
  await ann.call('post', { body: 'in the new epoch', wait: true })
  await ann.stop()
  const { settled } = await ann.status()
  await ann.stop()
  rmSync(join(storeOf(ann), 'CURRENT'))
  await ann.call('room.repair', {})
  expect(await ann.status()).toMatchObject({ settled })
})

test('an unreadable record of files is reported as damage', async () => {
  const ann = await found(new Peer('ann'))
  await withStore(ann, (db) => db.put(keys.local('drafts'), '[{"cut sho'))
  expect(await refusal(ann.status())).toBe('damaged')
})

const noSpace = () => {
  throw Object.assign(new Error('no space left on device'), { syscall: 'write' })
}

test('a join that the disk cut short can be run again', async () => {
  const [ann, bob] = [await found(new Peer('ann')), new Sharer('bob')]
  const { link } = await ann.call('invite', {})
  await bob.call('init', { name: 'bob' })
  await bob.peer.connectivity.up()
  vi.spyOn(bob.peer.home, 'change').mockImplementationOnce(noSpace)
  expect(await refusal(bob.call('join', { link }))).toBe('disk')
  await bob.call('join', { link })
  await bob.stop()
  expect(await bob.call('post', { body: 'in', wait: true })).toMatchObject({ settled: true })
})

test('a peer stops on a full disk, and lets go of its home', async () => {
  const ann = await oneSharer()
  vi.spyOn(ann.peer.home, 'stamp').mockImplementation(noSpace)
  await ann.stop()
  expect(await ann.status()).toMatchObject({ canSettle: true })
})

test('an editor goes on in a room that was opened anew, and loses nothing', async () => {
  const ann = await oneSharer()
  await ann.put('notes.txt', 'one')
  const editor = await editorOn(ann, 'notes.txt')
  await ann.peer.reopen(ann.room.id)
  editor.type(' two')
  const another = await editorOn(ann, 'notes.txt')
  await eventually(() => expect(another.text).toBe('one two'))
})

test('files leave the end of the disk to the log', async () => {
  const ann = await oneSharer()
  const nearlyFull = { bsize: 4096, blocks: 2 ** 20, bavail: 2 ** 10 } as StatsFs
  // Test files share their modules, so a mock of the module would miss those that are loaded already.
  const statfs = vi.spyOn(fs, 'statfsSync').mockReturnValueOnce(nearlyFull)
  syncBuiltinESMExports()
  onTestFinished(() => {
    statfs.mockRestore()
    syncBuiltinESMExports()
  })
  expect(await refusal(ann.put('big.txt', 'does not fit'))).toBe('disk')
  await ann.put('big.txt', 'fits now')
})
