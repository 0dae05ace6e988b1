import { expect, test } from 'vitest'
import { decodeLink } from '../../src/net/invite-link.ts'
import { Sharer } from '../api/sharer.ts'
import { found, gather } from '../peer/stage.ts'
import { inspect, mailRelay, posted, use } from './post.ts'

test("another room of a joiner leaves nothing at the link's relay and does not name it, until the user adds it", async () => {
  const relay = await mailRelay()
  const [bob, cy] = await gather(new Sharer('bob'), new Sharer('cy'))
  const { room: name } = await bob.status()
  const stranger = await found(new Sharer('stranger'))
  await use(relay, stranger)
  await bob.join(stranger)
  await posted(bob)

  await cy.stop()
  await bob.call('room.use', { name })
  await bob.call('post', { body: 'for cy' })
  expect(decodeLink((await bob.call('invite', {})).link).relays).toEqual([])
  // A peer that stops first posts all that it has to.
  await bob.stop()
  await bob.status()
  expect((await inspect(bob, relay)).boxes).toEqual([])

  await use(relay, bob)
  await posted(bob)
  expect((await inspect(bob, relay)).boxes).toHaveLength(1)
})
