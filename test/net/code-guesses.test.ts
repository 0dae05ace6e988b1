import { randomBytes } from 'node:crypto'
import { ristretto255 } from '@noble/curves/ed25519.js'
import { beforeEach, expect, test } from 'vitest'
import * as z from 'zod/mini'
import type { Channel } from '../../src/net/channel.ts'
import { rendezvousOf } from '../../src/net/code/code.ts'
import { CODE_PROTOCOL, knockWith } from '../../src/net/code/exchange.ts'
import { pinNote } from '../../src/net/code/machine.ts'
import { decodeLink } from '../../src/net/invite-link.ts'
import { CodeBook } from '../../src/store/code-book.ts'
import { codeOf, guessesAt, newcomer, onAMachineOfItsOwn, outcomeOf, stranger } from '../api/coder.ts'
import { found, numbered, Peer, scratch } from '../peer/stage.ts'

beforeEach(onAMachineOfItsOwn)

const anything = z.record(z.string(), z.unknown())

async function invited() {
  const [ann, { key, network }] = await Promise.all([found(new Peer('ann')), stranger()])
  const { code, link } = await codeOf(ann)
  const { inviter, addresses } = decodeLink(link)
  return { ann, code, link, key, network, dial: () => network.dial(inviter, { addresses }, CODE_PROTOCOL) }
}

async function knocked(channel: Channel, code: string): Promise<Channel> {
  channel.greet({ rendezvous: rendezvousOf(code), nonce: randomBytes(16) })
  expect(await channel.greeting(anything)).toHaveProperty('nonce')
  return channel
}

test('guesses made at once and then abandoned are on disk before they are answered, and only ten are', async () => {
  const { ann, code, dial } = await invited()
  const channels = await Promise.all(numbered('guess', 16).map(async () => knocked(await dial(), code)))
  expect(guessesAt(ann)).toEqual([0])
  let answered = 0
  const guesses = channels.map(async (channel) => {
    channel.greet({ share: ristretto255.Point.BASE.toBytes() })
    const answer = await channel.greeting(anything)
    answered += answer?.tag ? 1 : 0
    expect(guessesAt(ann)[0]).toBeGreaterThanOrEqual(answered)
    channel.abort()
    return answer?.refused
  })
  expect((await Promise.all(guesses)).filter((refused) => refused === 'burnt')).toHaveLength(6)
  expect(answered).toBe(10)
  expect(await outcomeOf(await newcomer('bob'), code)).toMatch(/^code_burnt/)
})

test('more than ten who know the code, all at once, do not burn it', async () => {
  const { ann, code, link, key, dial } = await invited()
  const knocks = numbered('joiner', 14).map(async () =>
    knockWith(await dial(), key, new CodeBook(scratch()), code),
  )
  const outcomes = (await Promise.all(knocks)).map(async (opened) =>
    typeof opened === 'string' ? opened : opened(),
  )
  expect(await Promise.all(outcomes)).toEqual(knocks.map(() => ({ link })))
  expect(guessesAt(ann)).toEqual([0])
})

test("the inviter's own tag, sent back, earns no link", async () => {
  const { code, dial } = await invited()
  const channel = await knocked(await dial(), code)
  channel.greet({ share: ristretto255.Point.BASE.toBytes() })
  const { tag } = (await channel.greeting(anything)) ?? {}
  expect(tag).toHaveLength(64)
  channel.greet({ tag })
  expect(await channel.greeting(anything)).toBeUndefined()
})

test('a peer that passes the right handshake on between joiner and inviter makes it fail', async () => {
  const { ann, code, key, network, dial } = await invited()
  const pipe = (from: Channel, to: Channel) =>
    from.listen({ onFrame: (frame) => to.send(frame), onBytes: () => undefined, onClose: () => to.close() })
  await network.handle(CODE_PROTOCOL, async (joiner) => {
    const inviter = await dial()
    pipe(joiner, inviter)
    pipe(inviter, joiner)
  })
  // The joiner is where only the go-between can be found.
  onAMachineOfItsOwn()
  pinNote(key, network.addresses, [rendezvousOf(code)])
  expect(await outcomeOf(await newcomer('bob'), code)).toMatch(/^code_wrong/)
  expect(guessesAt(ann)).toEqual([1])
})
