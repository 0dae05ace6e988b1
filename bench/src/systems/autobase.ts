import Autobase, { type Tuning } from 'autobase'
import Corestore from 'corestore'
import type { Goal, Replica, Setup, System } from '../adapter.ts'
import { until } from '../until.ts'
import { listen } from './autobase/sockets.ts'
import { breakStalls } from './autobase/stalls.ts'
import { admission, handlers } from './autobase/view.ts'

/** By default indexers acknowledge every 10 s, and nothing is final before they have. */
const EAGER_ACKS: Tuning = { ackInterval: 1, ackThreshold: 1 }

const TUNING: Record<Goal, Tuning> = {
  finality: EAGER_ACKS,
  visibility: {},
  writing: {},
  // Eager acknowledgements would compete with the writes.
  contention: { ackInterval: 100 },
  'catch-up': EAGER_ACKS,
  heal: { ackInterval: 100, bigBatches: true },
}

/** Longer than an entry takes to become final when nothing stalls, so that the usual path is left alone. */
const STALL_MS = 150
const CONTENDED_STALL_MS = 1_000

/** An invite carries the key of the base, and a card the key of a writer. */
interface Contact {
  port: number
  key: string
}

export const system: System = {
  hasFinality: true,
  create: (setup) => open(setup),
  join: (setup, invite) => open(setup, JSON.parse(invite) as Contact),
  reopen: (setup) => open(setup),
}

async function open({ directory, goal }: Setup, inviter?: Contact): Promise<Replica> {
  const store = new Corestore(directory)
  const base = new Autobase(store, inviter?.key ?? null, { ...handlers, ...TUNING[goal] })
  await base.ready()
  const { view } = base

  let expectedVoters = 1
  const hasAllVoters = () => base.linearizer?.indexers.length === expectedVoters
  const isWaitingOnOthers = () =>
    expectedVoters > 1 && (!hasAllVoters() || (base.isIndexer && view.signedLength < view.length))
  breakStalls(base, goal === 'contention' ? CONTENDED_STALL_MS : STALL_MS, isWaitingOnOthers)

  const sockets = await listen((isInitiator) => base.replicate(isInitiator))
  if (inviter) await sockets.dial(inviter.port)

  const contact = (key: Buffer) => JSON.stringify({ port: sockets.port, key: key.toString('hex') })
  const untilBase = (condition: () => boolean) => until(condition, [base, 'update'], [view, 'append'])

  async function untilHeld(condition: () => boolean): Promise<void> {
    await untilBase(condition)
    // A peer far behind skips to the signed view, and then holds none of the blocks that it skipped.
    if (view.contiguousLength >= view.signedLength) return
    await view.download({ start: 0, end: view.signedLength }).done()
  }

  async function read(index: number): Promise<string> {
    const block = await view.get(index, { wait: false })
    if (!block) throw new Error(`Block ${index} of the view is not on this peer`)
    return block.toString()
  }

  return {
    invite: async () => contact(base.key),
    introductions: {
      card: () => contact(base.local.key),
      async welcome(card, role) {
        const { port, key } = JSON.parse(card) as Contact
        // The founder is connected already, and is the one to admit.
        if (inviter) await sockets.dial(port)
        else await base.append(admission(Buffer.from(key, 'hex'), role === 'voter'))
      },
    },
    async waitReady(voters) {
      expectedVoters = voters
      await untilBase(() => base.writable && hasAllVoters())
    },

    async append(payload) {
      await base.append(Buffer.from(payload))
    },
    async appendMany(payloads) {
      await base.append(payloads.map((payload) => Buffer.from(payload)))
    },
    waitVisible: (count) => untilHeld(() => view.length >= count),
    waitFinal: (count) => untilHeld(() => view.signedLength >= count),

    readLatest: () => read(view.length - 1),
    async *readAll() {
      for (let index = 0; index < view.length; index++) yield read(index)
    },

    disconnect: async () => sockets.hangUp(),
    reconnect: () => sockets.redial(),
    async close() {
      sockets.close()
      await base.close()
      await store.close()
    },
  }
}
