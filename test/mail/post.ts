import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Level } from 'level'
import { expect } from 'vitest'
import { DEFAULT_LIMITS, mailbox } from '../../relay/mailbox.ts'
import type { MailboxLimits } from '../../relay/mailbox-store.ts'
import { Box } from '../../src/api/mail/box.ts'
import { Roll } from '../../src/api/mail/roll.ts'
import { noteLabel, RoomKey } from '../../src/api/mail/room-key.ts'
import { MailboxClient } from '../../src/net/mailbox-client.ts'
import { MAILBOX_PROTOCOL } from '../../src/net/mailbox-protocol.ts'
import type { Sharer } from '../api/sharer.ts'
import { TestRelay } from '../net/relay-stage.ts'
import { eventually, scratch, type Peer } from '../peer/stage.ts'

export const MIB = 2 ** 20

export const withLimits = (limits: Partial<MailboxLimits>) => ({
  services: [mailbox({ ...DEFAULT_LIMITS, ...limits })],
})

export const mailRelay = (limits: Partial<MailboxLimits> = {}) => TestRelay.start(withLimits(limits))

export const mailIs = (peer: Peer, ...states: string[]) =>
  eventually(async () => expect((await peer.status()).mail.map(({ state }) => state)).toEqual(states))

export const posted = (peer: Peer) => mailIs(peer, 'posted')

export async function use(relay: TestRelay, ...peers: Peer[]): Promise<void> {
  for (const peer of peers) await peer.call('net.relay.add', { address: relay.address })
}

/** Gives them the relay, and stops them all. */
export async function part(relay: TestRelay, ...peers: Peer[]): Promise<void> {
  await use(relay, ...peers)
  for (const peer of peers) await posted(peer)
  for (const peer of peers) await peer.stop()
}

/** Runs a peer while the others are stopped: it collects, does something, posts and stops. */
export async function alone<T>(peer: Peer, act: () => Promise<T>): Promise<T> {
  await posted(peer)
  const result = await act()
  await posted(peer)
  await peer.stop()
  return result
}

export const lookIn = (peer: Peer) => alone(peer, () => Promise.resolve())

/** Every key and value in the relay's store, which is stopped for that moment. */
export async function rowsAt(
  relay: TestRelay,
  next: Parameters<TestRelay['restart']>[0] = {},
): Promise<Buffer[][]> {
  const copy = scratch()
  await relay.stop()
  cpSync(join(relay.data, 'mailbox'), copy, { recursive: true })
  await relay.restart(next)
  const db = new Level<Buffer, Buffer>(copy, { keyEncoding: 'buffer', valueEncoding: 'buffer' })
  return db
    .iterator()
    .all()
    .finally(() => db.close())
}

export async function loseDisk(relay: TestRelay): Promise<void> {
  await relay.stop()
  rmSync(join(relay.data, 'mailbox'), { recursive: true })
  await relay.restart()
}

export const rollOf = ({ room, peer }: Sharer) => new Roll(room, peer.home.key)

/** A running peer's own way into the relay's mailboxes, beside its daemon's, with the boxes that it has been told of. */
export async function inspect(sharer: Sharer, relay: TestRelay) {
  const { room, peer } = sharer
  const network = await peer.connectivity.up()
  const boxes: Box[] = []
  const client = new MailboxClient(await network.openAtRelay(relay.address, MAILBOX_PROTOCOL), (news) => {
    if (news.type !== 'note') return boxes.find(({ key }) => key.box === news.box)?.hear(news)
    const key = RoomKey.fromNote(news.body, peer.home.seed, rollOf(sharer))
    if (key) boxes.push(new Box(key, client))
  })
  await client.askAll((after) => ({ type: 'notes', label: noteLabel(room.id, peer.home.key.key), after }))
  for (const box of boxes) await box.open(peer.home.key.key)
  return { client, boxes }
}

/** What the room's one box holds, as it changes. */
export async function boxOf(sharer: Sharer, relay: TestRelay): Promise<Box> {
  const { boxes } = await inspect(sharer, relay)
  expect(boxes).toHaveLength(1)
  return boxes[0] as Box
}
