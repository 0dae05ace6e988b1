import { expect, onTestFinished, test } from 'vitest'
import { DEFAULT_LIMITS, mailbox } from '../../relay/mailbox.ts'
import { MailboxStore } from '../../relay/mailbox-store.ts'
import { signerFromSeed } from '../../src/log/crypto.ts'
import { HungUp, MailboxClient } from '../../src/net/mailbox-client.ts'
import { MAILBOX_PROTOCOL } from '../../src/net/mailbox-protocol.ts'
import { newSeed } from '../../src/store/keyring.ts'
import { Sharer } from '../api/sharer.ts'
import { TestRelay } from '../net/relay-stage.ts'
import { found, scratch } from '../peer/stage.ts'
import { MIB, use } from './post.ts'

test('a visitor that would have the relay hold more than its budget is cut off, and the others are served', async () => {
  const relay = await TestRelay.start({ services: [mailbox(DEFAULT_LIMITS, MIB)] })
  const eve = await found(new Sharer('eve'))
  await use(relay, eve)
  const network = await eve.peer.connectivity.up()
  const visit = async () =>
    new MailboxClient(await network.openAtRelay(relay.address, MAILBOX_PROTOCOL), () => 0)
  const ask = (client: MailboxClient, bytes: number) =>
    client.ask({ type: 'notes', label: '@a', after: 'a'.repeat(bytes) })
  const [greedy, modest] = [await visit(), await visit()]
  await expect(ask(greedy, 4 * MIB)).rejects.toThrow(HungUp)
  for (let round = 0; round < 8; round++) await ask(modest, MIB / 4)
  expect([greedy.isClosed, modest.isClosed]).toEqual([true, false])
})

test('the number of boxes is bounded by the quota, however small they are', async () => {
  const store = await MailboxStore.open(scratch(), { ...DEFAULT_LIMITS, totalBytes: MIB / 8 })
  onTestFinished(() => store.close())
  const boxes = [0, 1, 2].map(() => signerFromSeed(newSeed()).key)
  const outcomes = []
  for (const box of [...boxes, ...boxes]) outcomes.push(await store.put(box, [['a', new Uint8Array(1)]], 100))
  expect(outcomes).toEqual([undefined, undefined, 'relay', undefined, undefined, 'relay'])
})
