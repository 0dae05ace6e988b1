import { expect, onTestFinished, test, vi } from 'vitest'
import { Box } from '../../src/api/mail/box.ts'
import { noteLabel, RoomKey } from '../../src/api/mail/room-key.ts'
import { HungUp } from '../../src/net/mailbox-client.ts'
import { OPENING, openingOf, type Parcel, type Request } from '../../src/net/mailbox-protocol.ts'
import { Sharer, twoSharers } from '../api/sharer.ts'
import type { TestRelay } from '../net/relay-stage.ts'
import { found, inStep } from '../peer/stage.ts'
import { alone, boxOf, lookIn, inspect, mailRelay, part, posted, rollOf, rowsAt, use } from './post.ts'

/** A room in which ann alone votes and the others are owners, so that each can act while apart. */
async function owners(relay: TestRelay, ...names: string[]): Promise<Sharer[]> {
  const ann = await found(new Sharer('ann'))
  await use(relay, ann)
  const all = [ann, ...names.map((name) => new Sharer(name))]
  for (const peer of all.slice(1)) await peer.join(ann, { noVote: true, role: 'owner' })
  await inStep(...all)
  await part(relay, ...all)
  return all
}

/** All that a peer could read if the relay gave it the whole store, with the keys that it has kept. */
async function readableBy(spy: Sharer, relay: TestRelay, kept: readonly RoomKey[]): Promise<string> {
  const bodies = (await rowsAt(relay)).flat()
  await spy.call('net.pause', {})
  const keys = [
    ...kept,
    ...bodies.flatMap((body) => RoomKey.fromNote(body, spy.peer.home.seed, rollOf(spy)) ?? []),
  ]
  await spy.stop()
  return bodies.flatMap((body) => keys.flatMap(({ cipher }) => cipher.decrypt(body) ?? [])).join()
}

test('an evicted peer cannot read later mail, while a member that was away all along follows', async () => {
  const relay = await mailRelay()
  const [ann, bob, cy] = (await owners(relay, 'bob', 'cy')) as [Sharer, Sharer, Sharer]
  const old = await alone(cy, async () => (await boxOf(cy, relay)).key)
  await alone(ann, () => ann.call('post', { body: 'said before' }))
  await cy.call('net.pause', {})
  expect(await readableBy(cy, relay, [old])).toContain('said before')

  await alone(ann, async () => {
    await ann.call('members.remove', { name: 'cy' })
    await ann.call('post', { body: 'said after' })
    await ann.put('later.md', 'written after')
  })
  expect(await readableBy(cy, relay, [old])).not.toMatch(/ after/)
  await alone(bob, async () => {
    expect(await bob.posts()).toEqual(['said before', 'said after'])
    expect(await bob.cat('later.md')).toBe('written after')
    await bob.call('post', { body: 'answered after' })
  })
  expect(await readableBy(cy, relay, [old])).not.toMatch(/ after/)
  await cy.call('net.resume', {})
  await alone(cy, async () => expect((await cy.posts()).join()).not.toMatch(/ after/))
  await alone(ann, async () => expect(await ann.posts()).toContain('answered after'))
})

test('an evicted peer can neither spoil the later box, nor add to the log, nor pass off a key of its own', async () => {
  const relay = await mailRelay()
  const [ann, bob, cy] = (await owners(relay, 'bob', 'cy')) as [Sharer, Sharer, Sharer]
  const later = await alone(ann, async () => {
    await ann.call('members.remove', { name: 'cy' })
    await ann.call('post', { body: 'said after' })
    await posted(ann)
    return (await boxOf(ann, relay)).key
  })

  const forged = await alone(cy, async () => {
    await cy.call('post', { body: 'still here' })
    const { client, boxes } = await inspect(cy, relay)
    // A key that is older than any other, and names the outsiders that the members expect.
    const roll = Object.assign(rollOf(cy), { outsiders: () => later.outsiders })
    const clock = vi.spyOn(Date, 'now').mockReturnValueOnce(0)
    onTestFinished(() => clock.mockRestore())
    const box = new Box(RoomKey.make(roll), client)
    await box.open(roll.self)
    const notes = roll.present().map((peer): Parcel => [noteLabel(cy.room.id, peer), box.key.noteFor(peer)])
    expect(await box.put(notes, 100)).toBeUndefined()
    expect(boxes.map(({ key }) => key.box)).not.toContain(later.box)
    await expect(new Box(later, client).leave()).rejects.toThrow(HungUp)
    return box.key
  })

  await alone(bob, async () => {
    expect(await bob.posts()).toEqual(['said after'])
    await bob.call('post', { body: 'answered after' })
  })
  expect(await readableBy(cy, relay, [forged])).not.toMatch(/ after/)
  await alone(ann, async () => expect(await ann.posts()).toEqual(['said after', 'answered after']))
})

test('two evictions made apart end in a key that neither evicted peer has', async () => {
  const relay = await mailRelay()
  const [ann, bob, cy, dee] = (await owners(relay, 'bob', 'cy', 'dee')) as [Sharer, Sharer, Sharer, Sharer]
  await alone(ann, () => ann.call('members.remove', { name: 'cy' }))
  await relay.stop()
  await bob.call('members.remove', { name: 'dee' })
  await bob.stop()
  await relay.restart()

  await alone(bob, () => bob.call('post', { body: 'bob, after both' }))
  await alone(ann, () => ann.call('post', { body: 'ann, after both' }))
  for (const spy of [cy, dee]) expect(await readableBy(spy, relay, [])).not.toContain('after both')
  expect(await readableBy(bob, relay, [])).toContain('ann, after both')
  await bob.call('net.resume', {})
  await alone(bob, async () => expect(await bob.posts()).toEqual(['bob, after both', 'ann, after both']))
})

test('a peer that joined while the key changed elsewhere gets the new one', async () => {
  const relay = await mailRelay()
  const [ann, bob, cy] = (await owners(relay, 'bob', 'cy')) as [Sharer, Sharer, Sharer]
  await alone(ann, () => ann.call('members.remove', { name: 'cy' }))
  await relay.stop()
  const dee = new Sharer('dee')
  await dee.join(bob, { noVote: true })
  await dee.call('post', { body: 'dee is here' })
  await bob.stop()
  await relay.restart()

  // Only its own mail tells ann that it exists.
  await lookIn(dee)
  await alone(ann, async () => {
    expect(await ann.posts()).toEqual(['dee is here'])
    await ann.call('post', { body: 'welcome, after' })
  })
  await alone(dee, async () => expect(await dee.posts()).toContain('welcome, after'))
  expect(await readableBy(cy, relay, [])).not.toContain('welcome, after')
})

test('a stranger can neither open, read, fill nor empty a box, even with a proof that a member made', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay()
  await part(relay, ann, bob)
  await ann.announce('kept')
  await posted(ann)
  const { key, listed } = await boxOf(ann, relay)
  const { box } = key
  const labels = [...listed.page.values()].map(({ label }) => label)
  const member = ann.peer.home.key.key
  await ann.stop()

  const eve = await found(new Sharer('eve'))
  const { client, boxes } = await inspect(eve, relay)
  expect(boxes).toEqual([])
  const requests: Request[] = [
    { type: 'open', box, proof: key.opener.sign(OPENING, openingOf(client.relay, member)) },
    { type: 'list', box, after: '' },
    { type: 'get', box, label: labels[0] ?? '' },
    { type: 'put', box, parcels: [['junk', new Uint8Array(1)]], percent: 100 },
    { type: 'drop', box, labels },
    { type: 'leave', box },
    { type: 'nonsense' } as never,
  ]
  for (const request of requests)
    await expect((await inspect(eve, relay)).client.ask(request)).rejects.toThrow(HungUp)
  await alone(bob, () => bob.task('kept'))
})
